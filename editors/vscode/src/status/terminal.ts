// Runs the command line for what the extension's tokens cannot do, such as consent and trust.
import { homedir } from "node:os";
import * as vscode from "vscode";
import { daemonHome } from "../connection/daemon";
import type { Action } from "./appearance";

export class Terminals {
  private readonly own = new WeakSet<vscode.Terminal>();
  private readonly subscription: vscode.Disposable;

  /** `afterAction` is called once a command line has had its effect. */
  constructor(afterAction: () => void) {
    this.subscription = vscode.window.onDidCloseTerminal(
      (terminal) => this.own.has(terminal) && afterAction(),
    );
  }

  /**
   * A terminal has the user's PATH, and stays open with the error if the command fails. `folder` is
   * given as `$SIDEBENCH_FOLDER`, so that no path is typed into the shell.
   */
  run({ commandLine, prints }: Action, folder?: string): void {
    const terminal = vscode.window.createTerminal({
      name: "Sidebench",
      // The terminal starts in the home, because an untrusted workspace may hold a program named
      // `sidebench`.
      cwd: homedir(),
      env: { SIDEBENCH_HOME: daemonHome(), SIDEBENCH_FOLDER: folder ?? null },
      isTransient: true,
    });
    this.own.add(terminal);
    // The terminal takes the focus, because connecting asks whether to record.
    terminal.show();
    terminal.sendText(prints ? commandLine : `${commandLine} && exit`);
  }

  dispose(): void {
    this.subscription.dispose();
  }
}
