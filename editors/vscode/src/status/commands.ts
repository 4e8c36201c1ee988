// The extension's commands. Its tokens cannot change consent, so they run the command line.
import { homedir } from "node:os";
import * as vscode from "vscode";
import { daemonHome } from "../connection/daemon";
import { START_DAEMON, type Action } from "./appearance";
import type { StatusItem } from "./status-item";

/** `afterAction` is called once a command line has had its effect. */
export function registerCommands(
  status: StatusItem,
  log: vscode.OutputChannel,
  afterAction: () => void,
): vscode.Disposable {
  const terminals = new WeakSet<vscode.Terminal>();
  const showOutput = () => log.show(true);

  /** A terminal has the person's PATH, and stays open with the error if the command fails. */
  function runInTerminal({ commandLine, prints }: Action) {
    const terminal = vscode.window.createTerminal({
      name: "Sidebench",
      // Not the workspace, which may be untrusted and hold a program of that name.
      cwd: homedir(),
      env: { SIDEBENCH_HOME: daemonHome() },
      isTransient: true,
    });
    terminals.add(terminal);
    // With the focus, because connecting asks whether to record.
    terminal.show();
    terminal.sendText(prints ? commandLine : `${commandLine} && exit`);
  }

  async function showActions() {
    const choices = status.actions.map((action) => ({
      label: action.label,
      description: action.commandLine,
      run: () => runInTerminal(action),
    }));
    const choice = await vscode.window.showQuickPick(
      [...choices, { label: "Show output", run: showOutput }],
      { title: status.title, placeHolder: "Choose an action" },
    );
    choice?.run();
  }

  return vscode.Disposable.from(
    vscode.window.onDidCloseTerminal((terminal) => terminals.has(terminal) && afterAction()),
    vscode.commands.registerCommand("sidebench.showActions", showActions),
    vscode.commands.registerCommand("sidebench.showOutput", showOutput),
    vscode.commands.registerCommand("sidebench.startDaemon", () => runInTerminal(START_DAEMON)),
  );
}
