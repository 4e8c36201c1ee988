// Starting, ending and reaching runs.
import { hasCode, type Run } from "@sidebench/client";
import type { DefinitionId } from "@sidebench/client/display/definitions";
import { TRUST_RISK } from "@sidebench/client/display/launch";
import { sentence } from "@sidebench/client/display/words";
import { refetchDefinitions } from "../definitions/use-definition";
import { store } from "../lib/stored";
import { uncoverEditor } from "../shell/layout";
import { ask, showDialog } from "../ui/Dialogs";
import { toast } from "../ui/Toasts";
import type { Workspace } from "../workspace/workspace";
import { LaunchDialog } from "./LaunchDialog";

type Opening = Partial<DefinitionId> & { unsavedPrompt?: string };

/** Opens the form on an agent or a playbook: the one named, or else the last one chosen. */
export function showLaunch({ kind, name, unsavedPrompt }: Opening = {}): void {
  const initial = kind === "playbook" ? kind : "agent";
  if (name) store(initial, name);
  // No event tells of an agent that was installed.
  refetchDefinitions();
  showDialog((close) => (
    <LaunchDialog initial={initial} unsavedPrompt={unsavedPrompt} close={close} />
  ));
}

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

/** Resolves to whether the person granted it. */
export async function grantTrust({ api }: Workspace, detail = TRUST_RISK): Promise<boolean> {
  const title = "Trust this workspace?";
  if (!(await ask({ title, detail, choices: ["Trust"], deliberate: true }))) return false;
  await api.call("trust::grant", {});
  refetchDefinitions();
  return true;
}

/** If `work` is refused for want of trust, asks for that and tries again. A no resolves to nothing. */
export async function trusting<Result>(
  workspace: Workspace,
  work: () => Promise<Result>,
  describe: (refusal: string) => string = sentence,
): Promise<Result | undefined> {
  try {
    return await work();
  } catch (error) {
    if (!hasCode(error, "untrusted")) throw error;
    return (await grantTrust(workspace, describe(error.message))) ? work() : undefined;
  }
}

export async function revokeTrust({ api }: Workspace): Promise<void> {
  await api.call("trust::revoke", {});
  refetchDefinitions();
  toast("This workspace is not trusted. The next launch will ask.");
}
