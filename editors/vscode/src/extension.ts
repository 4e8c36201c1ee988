// Starts the extension, and gives each of its parts no more than that part needs.
import * as vscode from "vscode";
import { startCompanion } from "./companion/companion";
import { connect } from "./connection/connect";
import { findProduct } from "./connection/product";
import { registerCommands } from "./status/commands";
import { StatusItem } from "./status/status-item";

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
  context.subscriptions.push(
    companion,
    registerCommands(status, log, () => companion.refresh()),
  );
}
