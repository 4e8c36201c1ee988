// Cancels a run, and goes to its permission request.
import { hasCode, type Run } from "@sidebench/client";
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

/** Focuses the visible permission request, or else that of the oldest waiting run. */
export async function showRequest({ api, tabs }: Workspace): Promise<void> {
  const inSight = document.querySelector<HTMLElement>(".permission");
  uncoverEditor();
  if (inSight) return inSight.focus();
  const waiting = (await api.call("runs::list", { status: "waiting" })).runs.at(-1);
  if (waiting) tabs.show({ kind: "run", runId: waiting.id, atRequest: true });
  else toast("No run is waiting for permission.");
}
