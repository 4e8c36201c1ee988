// Starts the extension, and gives each of its parts no more than that part needs.
import * as vscode from "vscode";
import { startClient } from "./client/client";
import { Link } from "./client/daemon/link";
import { startCompanion } from "./companion/companion";
import { connect } from "./connection/connect";
import type { EmbeddedCredential } from "./connection/credential";
import { embeddedCredential } from "./connection/embedded";
import { findProduct, type Product } from "./connection/product";
import { TRUST } from "./status/appearance";
import { registerCommands } from "./status/commands";
import { showEmbeddedStatus } from "./status/embedded";
import { StatusItem } from "./status/status-item";
import { Terminals } from "./status/terminal";

interface Connection {
  link: Link;
  trust: (root: string) => void;
}

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const log = vscode.window.createOutputChannel("Sidebench", { log: true });
  context.subscriptions.push(log);
  const product = await findProduct(vscode.env);
  const handed = embeddedCredential(product);
  const { link, trust } = handed
    ? startEmbedded(context, handed, log)
    : await startPaired(context, product, log);
  const { extensionUri, globalState, globalStorageUri, workspaceState } = context;
  const client = startClient({
    link,
    context: { extensionUri, globalState, globalStorageUri, workspaceState },
    log,
    trust,
  });
  context.subscriptions.push(link, client);
}

/**
 * Starts the embedded editor's connection. It claims no hand-over file and reads no secret, since
 * an agent shares its environment.
 */
function startEmbedded(
  context: vscode.ExtensionContext,
  credential: EmbeddedCredential,
  log: vscode.LogOutputChannel,
): Connection {
  const link = new Link({ current: () => credential, onDidChange: () => ({ dispose() {} }) });
  context.subscriptions.push(showEmbeddedStatus(link, log));
  log.info(`Embedded by the daemon, with read access to ${credential.root}.`);
  // `trust` does nothing: only a launch calls it, and this editor cannot launch.
  return { link, trust() {} };
}

async function startPaired(
  context: vscode.ExtensionContext,
  product: Product,
  log: vscode.LogOutputChannel,
): Promise<Connection> {
  const status = new StatusItem(product.editor);
  context.subscriptions.push(status);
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
  // The stream notices first that the daemon is back, so it refreshes the companion's status item.
  link.onDidChange(() => link.state === "live" && status.showsDaemonDown && companion.refresh());
  context.subscriptions.push(companion, terminals, registerCommands(status, log, terminals));
  return { link, trust: (root) => terminals.run(TRUST, root) };
}
