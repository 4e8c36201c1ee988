// The commands that start the daemon, connect the editor and open its folder.
import * as vscode from "vscode";
import { connecting, OPEN_FOLDER, START_DAEMON } from "./appearance";
import type { StatusItem } from "./status-item";
import type { Terminals } from "./terminal";

export function registerCommands(
  status: StatusItem,
  log: vscode.OutputChannel,
  terminals: Terminals,
): vscode.Disposable {
  const showOutput = () => log.show(true);

  async function showActions() {
    const choices = status.actions.map((action) => ({
      label: action.label,
      description: action.commandLine,
      run: () => terminals.run(action),
    }));
    const choice = await vscode.window.showQuickPick(
      [...choices, { label: "Show output", run: showOutput }],
      { title: status.title, placeHolder: "Choose an action" },
    );
    choice?.run();
  }

  function connect() {
    const [action] = connecting(status.editor);
    if (action) terminals.run(action);
    else showOutput();
  }

  async function openFolder() {
    const folders = vscode.workspace.workspaceFolders ?? [];
    const folder = folders.length > 1 ? await vscode.window.showWorkspaceFolderPick() : folders[0];
    if (folder) terminals.run(OPEN_FOLDER, folder.uri.fsPath);
  }

  return vscode.Disposable.from(
    vscode.commands.registerCommand("sidebench.showActions", showActions),
    vscode.commands.registerCommand("sidebench.showOutput", showOutput),
    vscode.commands.registerCommand("sidebench.startDaemon", () => terminals.run(START_DAEMON)),
    vscode.commands.registerCommand("sidebench.connect", connect),
    vscode.commands.registerCommand("sidebench.openFolder", openFolder),
  );
}
