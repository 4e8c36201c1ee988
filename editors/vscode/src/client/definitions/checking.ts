// Has the daemon check a definition as it is typed, and shows the error on its line.
import { lineIn } from "@sidebench/client/display/definitions";
import * as vscode from "vscode";
import type { Link } from "../daemon/link";
import { addressOf } from "./documents";

const TYPING_PAUSE_MS = 300;

export function checkDefinitions(link: Link): vscode.Disposable {
  const problems = vscode.languages.createDiagnosticCollection("sidebench");
  const timers = new WeakMap<vscode.TextDocument, NodeJS.Timeout>();

  async function check(document: vscode.TextDocument) {
    const address = addressOf(document.uri);
    if (!address || link.state !== "live") return;
    const { version } = document;
    const request = { kind: address.kind, name: address.name, content: document.getText() };
    const { error } = await link.client
      .call("definitions::check", request)
      .catch((failure: Error) => ({ error: `It could not be checked: ${failure.message}` }));
    if (document.isClosed || document.version !== version) return;
    if (error === null) return problems.delete(document.uri);
    const { range } = document.lineAt(Math.min(lineIn(error) ?? 1, document.lineCount) - 1);
    const problem = new vscode.Diagnostic(range, error);
    problem.source = "Sidebench";
    problems.set(document.uri, [problem]);
  }

  return vscode.Disposable.from(
    problems,
    link.onDidChange(() => vscode.workspace.textDocuments.map(check)),
    vscode.workspace.onDidOpenTextDocument(check),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => addressOf(uri) && problems.delete(uri)),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (!addressOf(document.uri)) return;
      clearTimeout(timers.get(document));
      timers.set(
        document,
        setTimeout(() => void check(document), TYPING_PAUSE_MS),
      );
    }),
  );
}
