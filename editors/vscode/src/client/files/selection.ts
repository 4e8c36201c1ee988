// The lines that are selected in the active editor, as they go with a prompt.
import type { LineSelection } from "@sidebench/client";
import { selectionRefusal } from "@sidebench/client/display/attachments";
import * as vscode from "vscode";
import type { DaemonModel } from "../daemon/model";
import { NothingToDo } from "../mutations/ui";
import { placeOf } from "./open";

/** The whole lines that the selection touches, saved or not. Without one, the cursor's line. */
export function selectedLines(model: DaemonModel): { root: string; selection: LineSelection } {
  const editor = vscode.window.activeTextEditor;
  const place = editor && placeOf(model, editor.document.uri);
  if (!place) throw new NothingToDo("Select lines of a file in one of Sidebench's workspaces.");
  const { document } = editor;
  const { start, end } = editor.selection;
  // A selection that ends at the start of a line has nothing of that line.
  const last = end.character === 0 && end.line > start.line ? end.line - 1 : end.line;
  const lines = document.lineAt(start.line).range.union(document.lineAt(last).range);
  const text = document.getText(lines).replaceAll("\r\n", "\n");
  const selection = { path: place.path, start: start.line + 1, end: last + 1, text };
  const refusal = selectionRefusal(selection);
  if (refusal) throw new Error(refusal);
  return { root: place.root, selection };
}
