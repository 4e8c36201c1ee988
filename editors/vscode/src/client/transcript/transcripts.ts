// Opens one transcript for each run, and brings the open ones back after a reload.
import type { Run } from "@sidebench/client";
import * as vscode from "vscode";
import type { Link } from "../daemon/link";
import type { ColourOf } from "../display/colours";
import { Panel } from "./panel";
import type { Action } from "./protocol";

const VIEW_TYPE = "sidebench.transcript";

/** The webview can load its own script and styles, and reach nothing else. */
function pageFor(webview: vscode.Webview, assets: vscode.Uri): string {
  const asset = (name: string) =>
    webview.asWebviewUri(vscode.Uri.joinPath(assets, name)).toString();
  const policy = `default-src 'none'; script-src ${webview.cspSource}; style-src ${webview.cspSource}`;
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8" />
    <meta http-equiv="Content-Security-Policy" content="${policy}" />
    <link rel="stylesheet" href="${asset("transcript.css")}" />
  </head>
  <body>
    <div id="app"></div>
    <script type="module" src="${asset("transcript.js")}"></script>
  </body>
</html>`;
}

export class Transcripts {
  private readonly panels = new Map<string, Panel>();
  private readonly acted = new vscode.EventEmitter<{ run: Run; action: Action }>();
  private readonly subscriptions: vscode.Disposable;
  /** A click in a transcript, with the run that the transcript shows. */
  readonly onAction = this.acted.event;

  constructor(
    private readonly extension: vscode.Uri,
    private readonly link: Link,
    private readonly colourOf: ColourOf,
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

  show(runId: string): void {
    const open = this.panels.get(runId)?.panel;
    if (open) return open.reveal(undefined, true);
    const place = { viewColumn: vscode.ViewColumn.Active, preserveFocus: true };
    const options = { enableFindWidget: true };
    this.fill(vscode.window.createWebviewPanel(VIEW_TYPE, "Run", place, options), runId);
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private fill(panel: vscode.WebviewPanel, runId: string): void {
    const assets = vscode.Uri.joinPath(this.extension, "webview");
    const act = (run: Run, action: Action) => this.acted.fire({ run, action });
    this.panels.set(runId, new Panel(panel, runId, this.link, this.colourOf, act));
    panel.onDidDispose(() => this.panels.delete(runId));
    panel.webview.options = {
      enableScripts: true,
      enableForms: false,
      localResourceRoots: [assets],
    };
    panel.webview.html = pageFor(panel.webview, assets);
  }
}
