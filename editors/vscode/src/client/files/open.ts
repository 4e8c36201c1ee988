// Opens a workspace's file in this window, and says which of them have unsaved edits.
import * as vscode from "vscode";
import type { DaemonModel } from "../daemon/model";
import type { Place } from "../daemon/places";

export function placeOf({ places }: DaemonModel, uri: vscode.Uri): Place | undefined {
  return uri.scheme === "file" ? places.value?.locate(uri.fsPath) : undefined;
}

export async function openFile(
  { places }: DaemonModel,
  place: Place,
  line?: number,
): Promise<void> {
  const file = places.value?.fileOf(place);
  if (file === undefined) throw new Error(`${place.path} is not in an open workspace`);
  const selection = line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
  await vscode.commands.executeCommand("vscode.open", vscode.Uri.file(file), { selection });
}

export function unsavedIn(model: DaemonModel, root: string): string[] {
  return vscode.workspace.textDocuments.flatMap(({ uri, isDirty }) => {
    const place = isDirty ? placeOf(model, uri) : undefined;
    return place?.root === root ? place.path : [];
  });
}
