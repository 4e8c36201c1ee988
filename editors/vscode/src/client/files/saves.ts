// Tells the journal of each save, so that the change is credited to the user. It sends the path
// alone.
import { explain } from "@sidebench/client/display/words";
import * as vscode from "vscode";
import type { DaemonModel } from "../daemon/model";
import { escapeMarkup } from "../display/labels";
import { placeOf } from "./open";

export function reportSaves(model: DaemonModel, log: vscode.LogOutputChannel): vscode.Disposable {
  /**
   * Versions saved without edits. They are not reported, or the user would be credited with an
   * agent's last change.
   */
  const unedited = new WeakMap<vscode.TextDocument, number>();

  function report(uri: vscode.Uri) {
    const place = placeOf(model, uri);
    if (!place || !model.link.mayReportEdits) return;
    model.client
      .call("journal::saved", place)
      .catch((error: unknown) =>
        log.warn(escapeMarkup(`A save was not credited: ${explain(error)}`)),
      );
  }

  return vscode.Disposable.from(
    vscode.workspace.onWillSaveTextDocument(({ document }) => {
      if (!document.isDirty) unedited.set(document, document.version);
    }),
    vscode.workspace.onDidSaveTextDocument((document) => {
      if (unedited.get(document) !== document.version) report(document.uri);
    }),
    vscode.workspace.onDidSaveNotebookDocument(({ uri }) => report(uri)),
  );
}
