// What a transcript and the launch form share: their page, their draft, and requests with replies.
import { explain } from "@sidebench/client/display/words";
import * as vscode from "vscode";
import type { FromWebview, Request, ToWebview } from "./protocol";
import type { Unsent } from "./unsent";

/** The webview can load its own script and styles, show images that it is given, and reach nothing else. */
export function loadPage(webview: vscode.Webview, extension: vscode.Uri): void {
  const assets = vscode.Uri.joinPath(extension, "webview");
  const asset = (name: string) =>
    webview.asWebviewUri(vscode.Uri.joinPath(assets, name)).toString();
  const policy = `default-src 'none'; script-src ${webview.cspSource}; style-src ${webview.cspSource}; img-src data:`;
  webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [assets] };
  webview.html = `<!doctype html>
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

/** Keeps the webview's draft under `key`, and replies to its requests with what `serve` gives. */
export function serveWebview(
  { webview }: vscode.WebviewPanel,
  unsent: Unsent,
  key: string,
  serve: (request: Request) => Promise<unknown>,
): vscode.Disposable {
  // A reply may come after its panel has been closed.
  let isOpen = true;

  function send(message: ToWebview) {
    if (isOpen) void webview.postMessage(message);
  }

  async function reply(id: string, request: Request) {
    try {
      send({ type: "reply", id, value: await serve(request) });
    } catch (error) {
      send({ type: "reply", id, failure: explain(error) });
    }
  }

  return vscode.Disposable.from(
    new vscode.Disposable(() => (isOpen = false)),
    unsent.onDidEdit((edited) => edited.key === key && send({ type: "edit", edit: edited.edit })),
    webview.onDidReceiveMessage((message: FromWebview) => {
      if (message.type === "ready") send({ type: "entered", entered: unsent.get(key) });
      else if (message.type === "enter") unsent.set(key, message.change);
      else if (message.type === "request") void reply(message.id, message.request);
    }),
  );
}
