// Cancels a run or its background work, sends a prompt again or takes it back, and goes to a request.
import {
  draftOf,
  hasCode,
  resendRequest,
  withAdded,
  type Invocation,
  type Run,
} from "@sidebench/client";
import { queries } from "../../shared/daemon/queries";
import { updateStoredDraft } from "../../shared/lib/stored-draft";
import { toast } from "../../shared/ui/Toasts";
import { uncoverEditor } from "../../shared/workspace/layout";
import type { Workspace } from "../../shared/workspace/workspace";

export function followUpKey(runId: string): string {
  return `follow-up:${runId}`;
}

/** An action waits for this, so that its button is gone before it can be pressed again. */
function readAgain({ id }: Run): Promise<void> {
  return queries.invalidateQueries({ queryKey: ["runs::get", id] });
}

/** Cancels the invocation that the user sees, not a later one that has started meanwhile. */
export async function cancelRun({ api }: Workspace, run: Run): Promise<void> {
  try {
    await api.client.call("runs::cancel", { run_id: run.id, invocation_id: run.invocation_id });
  } catch (error) {
    if (!hasCode(error, "stale")) throw error;
    toast("That work had already ended, so nothing was cancelled.");
  }
}

export async function stopBackground({ api }: Workspace, run: Run): Promise<void> {
  await api.client.call("runs::cancel", { run_id: run.id });
  await readAgain(run);
}

/** Moves a queued prompt back into the run's follow-up box. */
export async function takeBack({ api }: Workspace, run: Run, queued: Invocation): Promise<void> {
  await api.client.call("runs::cancel", { run_id: run.id, invocation_id: queued.id });
  const taken = await draftOf(api.client, run.id, queued);
  updateStoredDraft(followUpKey(run.id), (draft) => withAdded(draft, taken));
  await readAgain(run);
}

export async function resend({ api }: Workspace, run: Run, unsent: Invocation): Promise<void> {
  await api.client.call("runs::resume", await resendRequest(api.client, run.id, unsent));
  await readAgain(run);
}

/** Focuses the visible permission request or question, or else that of the oldest waiting run. */
export async function showRequest({ api, tabs }: Workspace): Promise<void> {
  const inSight = document.querySelector<HTMLElement>(".permission");
  uncoverEditor();
  if (inSight) return inSight.focus();
  const waiting = (await api.call("runs::list", { status: "waiting" })).runs.at(-1);
  if (waiting) tabs.show({ kind: "run", runId: waiting.id, atRequest: true });
  else toast("No run is waiting for you.");
}
