// The companion half, which reports where the user works. test/guard.test.ts limits what it may
// read.
import * as vscode from "vscode";
import type { CompanionCredential, CredentialSource } from "../connection/credential";
import { activeEditor, watchActivity } from "./activity";
import { askIntake } from "./intake";
import { QUEUE_LIMIT, Sender } from "./sender";
import type { CompanionState } from "./state";
import { stateLogger, type Log } from "./state-log";

interface Options {
  credential: CredentialSource<CompanionCredential>;
  editor: string | undefined;
  log: Log;
  onState: (state: CompanionState) => void;
}

export interface Companion {
  /** Reports the active editor again, which is the only way to learn whether capture is on. */
  refresh(): void;
  dispose(): void;
}

export function startCompanion({ credential, editor, log, onState }: Options): Companion {
  const logState = stateLogger(log, editor);
  const sender = new Sender({
    appName: vscode.env.appName,
    credential: () => credential.current(),
    ask: askIntake,
    onState(state) {
      logState(state);
      onState(state);
    },
    onOverflow: () => log.warn(`${QUEUE_LIMIT} reports are waiting, so the oldest are dropped.`),
  });

  function refresh() {
    sender.connect();
    const activity = activeEditor();
    if (activity) sender.report(activity);
  }
  refresh();

  const parts = vscode.Disposable.from(
    sender,
    credential.onDidChange(refresh),
    watchActivity({
      report: (activity) => sender.report(activity),
      returned: () => sender.forgetPlace(),
    }),
  );
  return { refresh, dispose: () => void parts.dispose() };
}
