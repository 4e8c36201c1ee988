// Starts the extension, and gives each of its parts no more than that part needs.
import * as vscode from "vscode";
import { startClient } from "./client/client";
import { Link } from "./client/daemon/link";
import { startCompanion } from "./companion/companion";
import { connect } from "./connection/connect";
import { findProduct } from "./connection/product";
import { TRUST } from "./status/appearance";
import { registerCommands } from "./status/commands";
import { StatusItem } from "./status/status-item";
import { Terminals } from "./status/terminal";

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const log = vscode.window.createOutputChannel("Sidebench", { log: true });
  const product = await findProduct(vscode.env);
  const status = new StatusItem(product.editor);
  context.subscriptions.push(log, status);

  const credentials = await connect(context, product, log);
  const companion = startCompanion({
    credential: credentials.companion,
    editor: product.editor,
    log,
    onState: (state) => status.show(state),
  });
  const link = new Link(credentials.client);
  const terminals = new Terminals(() => {
    companion.refresh();
    link.retryNow();
  });
  // The stream is the first to notice that the daemon is back, and the status bar must not disagree.
  link.onDidChange(() => link.state === "live" && status.saysDown && companion.refresh());
  const { extensionUri, globalState, globalStorageUri, workspaceState } = context;
  const client = startClient({
    link,
    context: { extensionUri, globalState, globalStorageUri, workspaceState },
    log,
    trust: (root) => terminals.run(TRUST, root),
  });
  context.subscriptions.push(
    companion,
    link,
    client,
    terminals,
    registerCommands(status, log, terminals),
  );
}
