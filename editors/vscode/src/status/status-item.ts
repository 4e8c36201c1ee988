// The status-bar item that shows at a glance whether work is being recorded.
import * as vscode from "vscode";
import { explain } from "../companion/explain";
import type { CompanionState } from "../companion/state";
import { appearance, type Action } from "./appearance";

export class StatusItem {
  title = "Sidebench";
  actions: Action[] = [];
  showsDaemonDown = false;
  private readonly item = vscode.window.createStatusBarItem(
    "companion",
    vscode.StatusBarAlignment.Right,
  );

  constructor(readonly editor: string | undefined) {
    this.item.name = "Sidebench";
    this.item.command = "sidebench.showActions";
  }

  show(state: CompanionState): void {
    const { icon, label, actions } = appearance(state, this.editor);
    this.title = `Sidebench: ${label}`;
    this.actions = actions;
    this.showsDaemonDown = state.kind === "daemon-down";
    this.item.text = `$(${icon}) ${this.title}`;
    // The tooltip is a string, not Markdown, so that the daemon's words stay text.
    this.item.tooltip = explain(state, this.editor);
    this.item.show();
  }

  dispose(): void {
    this.item.dispose();
  }
}
