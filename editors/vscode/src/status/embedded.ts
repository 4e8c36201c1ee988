// The status bar and its commands in the embedded editor, which has no companion and cannot pair.
import * as vscode from "vscode";
import type { Link, LinkState } from "../client/daemon/link";

const CONNECTING = { text: "$(sync~spin) Sidebench: connecting", tooltip: undefined };
const CONNECTED = {
  text: "$(check) Sidebench: connected",
  tooltip:
    "This editor shows runs and their changes. Steer, apply and undo them in Sidebench's page.",
};
const LOST = {
  text: "$(debug-disconnect) Sidebench: not connected",
  tooltip: "This editor has lost the daemon. Open it again from Sidebench's page.",
};
const APPEARANCES: Record<LinkState, { text: string; tooltip: string | undefined }> = {
  connecting: CONNECTING,
  live: CONNECTED,
  // The status item with the run counts already says "reconnecting".
  reconnecting: CONNECTED,
  down: LOST,
  unpaired: LOST,
};

export function showEmbeddedStatus(link: Link, log: vscode.OutputChannel): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("embedded", vscode.StatusBarAlignment.Right);
  item.name = "Sidebench";
  item.command = "sidebench.runs.focus";
  const update = () => Object.assign(item, APPEARANCES[link.state]).show();
  void vscode.commands.executeCommand("setContext", "sidebench.isEmbedded", true);
  return vscode.Disposable.from(
    item,
    link.onDidChange(update),
    vscode.commands.registerCommand("sidebench.showOutput", () => log.show(true)),
  );
}
