// Opens one transcript for each run, and brings the open ones back after a reload.
import type { Run } from "@sidebench/client";
import * as vscode from "vscode";
import { Panel, type PanelParts } from "./panel";
import type { Action } from "./protocol";
import { loadPage } from "./webview";

const VIEW_TYPE = "sidebench.transcript";

export class Transcripts {
  private readonly panels = new Map<string, Panel>();
  private readonly acted = new vscode.EventEmitter<{ run: Run; action: Action }>();
  private readonly subscriptions: vscode.Disposable;
  /** A click in a transcript, with the run that the transcript shows. */
  readonly onAction = this.acted.event;

  constructor(
    private readonly extension: vscode.Uri,
    private readonly parts: PanelParts,
  ) {
    this.subscriptions = vscode.Disposable.from(
      this.acted,
      vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
        deserializeWebviewPanel: (panel, runId) => {
          if (typeof runId === "string" && !this.panels.has(runId)) this.fill(panel, runId);
          else panel.dispose();
          return Promise.resolve();
        },
      }),
    );
  }

  show(runId: string, { preserveFocus = true } = {}): void {
    const open = this.panels.get(runId)?.panel;
    if (open) return open.reveal(undefined, preserveFocus);
    const place = { viewColumn: vscode.ViewColumn.Active, preserveFocus };
    const options = { enableFindWidget: true };
    this.fill(vscode.window.createWebviewPanel(VIEW_TYPE, "Run", place, options), runId);
  }

  isVisible(runId: string): boolean {
    return this.panels.get(runId)?.panel.visible ?? false;
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private fill(panel: vscode.WebviewPanel, runId: string): void {
    const act = (run: Run, action: Action) => this.acted.fire({ run, action });
    this.panels.set(runId, new Panel(panel, runId, this.parts, act));
    panel.onDidDispose(() => this.panels.delete(runId));
    loadPage(panel.webview, this.extension);
  }
}
