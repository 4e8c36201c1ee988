// Cancels a run, sends a prompt again, and goes to a permission request.
import { hasCode, type Invocation, type Run } from "@sidebench/client";
import { resendRequest } from "@sidebench/client/display/unsent";
import { queries } from "../../shared/daemon/queries";
import { toast } from "../../shared/ui/Toasts";
import { uncoverEditor } from "../../shared/workspace/layout";
import type { Workspace } from "../../shared/workspace/workspace";

/** Cancels the invocation that the user sees, not a later one that has started meanwhile. */
export async function cancelRun({ api }: Workspace, run: Run): Promise<void> {
  try {
    await api.client.call("runs::cancel", { run_id: run.id, invocation_id: run.invocation_id });
  } catch (error) {
    if (!hasCode(error, "stale")) throw error;
    toast("That work had already ended, so nothing was cancelled.");
  }
}

/** This waits for the run to be read again, so that the button is gone before it can be pressed again. */
export async function resend({ api }: Workspace, run: Run, unsent: Invocation): Promise<void> {
  await api.client.call("runs::resume", resendRequest(run, unsent));
  await queries.invalidateQueries({ queryKey: ["runs::get", run.id] });
}

/** Focuses the visible permission request, or else that of the oldest waiting run. */
export async function showRequest({ api, tabs }: Workspace): Promise<void> {
  const inSight = document.querySelector<HTMLElement>(".permission");
  uncoverEditor();
  if (inSight) return inSight.focus();
  const waiting = (await api.call("runs::list", { status: "waiting" })).runs.at(-1);
  if (waiting) tabs.show({ kind: "run", runId: waiting.id, atRequest: true });
  else toast("No run is waiting for permission.");
}
