// Gets credentials from storage, settings and hand-over files, and keeps each half's apart.
import { join } from "node:path";
import * as vscode from "vscode";
import type { ClientCredential, CompanionCredential, CredentialSource } from "./credential";
import { CredentialStore } from "./credential-store";
import { daemonHome, daemonKey } from "./daemon";
import { HandOverWatcher } from "./hand-over";
import type { Product } from "./product";
import { watchSettings } from "./settings";

const DEFAULT_COMPANION_PORT = 19388;

export interface Credentials {
  companion: CredentialSource<CompanionCredential>;
  client: CredentialSource<ClientCredential>;
}

export async function connect(
  context: vscode.ExtensionContext,
  { editor, appId }: Product,
  log: vscode.LogOutputChannel,
): Promise<Credentials> {
  const home = daemonHome();
  const daemon = await daemonKey(context.globalStorageUri.fsPath, home);
  const companion = new CredentialStore<Omit<CompanionCredential, "token">>(
    context,
    `companion:${daemon}`,
  );
  const client = new CredentialStore<Omit<ClientCredential, "token">>(context, `client:${daemon}`);
  context.subscriptions.push(companion, client);

  function warn(message: string) {
    log.warn(message);
    // Without a button, the notification is cut to one line.
    void vscode.window
      .showWarningMessage(message, "Show Output")
      .then((chosen) => chosen && log.show(true));
  }

  // A locked keyring must not stop the extension from saying that it is not connected.
  await Promise.all([companion.load(), client.load()]).catch((error: unknown) =>
    log.error(`The stored credentials could not be read: ${String(error)}`),
  );

  const settings = await watchSettings({
    warn,
    async store({ port, token }) {
      const endpoint = companion.endpoint ?? { port: DEFAULT_COMPANION_PORT, appId };
      await companion.store({ ...endpoint, port: port ?? endpoint.port }, token);
      log.info("Took the companion's port or token from the settings.");
    },
  });
  context.subscriptions.push(settings);

  if (editor === undefined) {
    log.warn(`Sidebench does not know this editor, ${appId}, so it claims no hand-over file.`);
  } else {
    const watcher = new HandOverWatcher(join(home, "handover"), editor, {
      async store(handOver) {
        const { port, scopes, token } = handOver.client;
        await client.store({ port, scopes }, token);
        const endpoint = { port: handOver.companion.port, appId: handOver.app_id };
        await companion.store(endpoint, handOver.companion.token);
        log.info(`Paired as ${handOver.app_id}.`);
      },
      refused: (reason) =>
        warn(
          `The hand-over file was refused, because ${reason}. ` +
            `Run \`sidebench companion connect ${editor}\` for a new one.`,
        ),
      failed: (error) => log.error(`The hand-over failed: ${String(error)}`),
    });
    context.subscriptions.push(watcher);
    await watcher.watch();
  }

  return { companion: companion.source, client: client.source };
}
