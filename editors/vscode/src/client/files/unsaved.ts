// Tells the daemon which files have unsaved text, so that agents are warned. It sends the paths
// alone.
import { UnsavedReporter } from "@sidebench/client";
import { explain } from "@sidebench/client/display/words";
import * as vscode from "vscode";
import type { DaemonModel } from "../daemon/model";
import { escapeMarkup } from "../display/labels";
import { placeOf } from "./open";

export function reportUnsaved(model: DaemonModel, log: vscode.LogOutputChannel): vscode.Disposable {
  const { link } = model;
  const { workspace } = vscode;
  const reporters = new Map<string, UnsavedReporter>();

  function reporterFor(root: string) {
    return new UnsavedReporter(async (request) => {
      if (!link.mayReportEdits) throw new Error("not connected, or only allowed to read");
      await model.client.call("editor::unsaved", { root, ...request }).catch((error: unknown) => {
        log.warn(escapeMarkup(`Unsaved files were not reported: ${explain(error)}`));
        throw error;
      });
    });
  }

  function update() {
    const places = [...workspace.textDocuments, ...workspace.notebookDocuments].flatMap(
      ({ uri, isDirty }) => (isDirty ? (placeOf(model, uri) ?? []) : []),
    );
    for (const { root } of places) if (!reporters.has(root)) reporters.set(root, reporterFor(root));
    for (const [root, reporter] of reporters) {
      reporter.set(places.filter((place) => place.root === root).map(({ path }) => path));
    }
  }

  return vscode.Disposable.from(
    // This one also fires when a document only becomes dirty or clean.
    workspace.onDidChangeTextDocument(update),
    workspace.onDidOpenTextDocument(update),
    workspace.onDidCloseTextDocument(update),
    workspace.onDidChangeNotebookDocument(update),
    workspace.onDidSaveNotebookDocument(update),
    workspace.onDidCloseNotebookDocument(update),
    // A notebook has no event for becoming dirty or clean, but its tab has.
    vscode.window.tabGroups.onDidChangeTabs(update),
    model.places.onDidChange(update),
    link.onDidChange(() => {
      if (link.state === "live") for (const reporter of reporters.values()) reporter.renew();
    }),
    new vscode.Disposable(() => {
      for (const reporter of reporters.values()) reporter.withdraw();
    }),
  );
}
