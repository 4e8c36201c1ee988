// Moves a port and token that someone wrote in their settings to where credentials are kept.
import * as vscode from "vscode";
import * as z from "zod/mini";
import { Port, Token } from "./hand-over-file";

const Written = z.object({ port: z.optional(Port), token: z.optional(Token) });
export type Written = z.infer<typeof Written>;
const KEYS = ["port", "token"] as const;

interface Handlers {
  store(written: Written): Promise<void>;
  warn(message: string): void;
}

/** Moves the current settings, then watches for later ones. */
export async function watchSettings(handlers: Handlers): Promise<vscode.Disposable> {
  // Moves are queued, because clearing a setting raises another change event.
  let moving = move(handlers);
  const subscription = vscode.workspace.onDidChangeConfiguration((change) => {
    if (change.affectsConfiguration("sidebench")) moving = moving.then(() => move(handlers));
  });
  await moving;
  return subscription;
}

async function move(handlers: Handlers): Promise<void> {
  if (!anyWritten()) return;
  const written = Written.safeParse({ port: userValue("port"), token: userValue("token") }).data;
  if (!written) {
    return handlers.warn(
      "The settings sidebench.port and sidebench.token were not used. They must be the number " +
        "and the string that `sidebench companion pair` prints.",
    );
  }
  try {
    await handlers.store(written);
    for (const key of KEYS) await clear(key);
  } catch {
    // Another window may have been clearing them at the same moment.
    if (anyWritten()) {
      handlers.warn(
        "The settings sidebench.port and sidebench.token could not be moved. Remove them, and run " +
          "`sidebench companion connect`.",
      );
    }
  }
}

/** Reads the user's setting only, because a cloned repository must not decide where reports go. */
function userValue(key: string): unknown {
  return vscode.workspace.getConfiguration("sidebench").inspect(key)?.globalValue;
}

function anyWritten(): boolean {
  return KEYS.some((key) => userValue(key) !== undefined);
}

/**
 * A setting that no extension declares cannot be written, but it can be removed. "Global" is two
 * files in a remote window, the machine's and then the user's, and one update clears one of them.
 */
async function clear(key: string): Promise<void> {
  for (let file = 0; file < 2 && userValue(key) !== undefined; file++) {
    await vscode.workspace
      .getConfiguration("sidebench")
      .update(key, undefined, vscode.ConfigurationTarget.Global);
  }
}
