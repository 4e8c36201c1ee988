// Starting, ending and reaching runs.
import { hasCode, type Run } from "@sidebench/client";
import { toast } from "../../shared/ui/Toasts";
import { uncoverEditor } from "../../shared/workspace/layout";
import type { Workspace } from "../../shared/workspace/workspace";

/** Ends the work that the person sees, and not a later prompt that has started meanwhile. */
export async function cancelRun({ api }: Workspace, run: Run): Promise<void> {
  try {
    await api.client.call("runs::cancel", { run_id: run.id, invocation_id: run.invocation_id });
  } catch (error) {
    if (!hasCode(error, "stale")) throw error;
    toast("That work had already ended, so nothing was cancelled.");
  }
}

/** Puts the keyboard on the request in sight, or else on that of the oldest run that waits. */
export async function showRequest({ api, tabs }: Workspace): Promise<void> {
  const inSight = document.querySelector<HTMLElement>(".permission");
  uncoverEditor();
  if (inSight) return inSight.focus();
  const waiting = (await api.call("runs::list", { status: "waiting" })).runs.at(-1);
  if (waiting) tabs.show({ kind: "run", runId: waiting.id, atRequest: true });
  else toast("No run is waiting for permission.");
}
