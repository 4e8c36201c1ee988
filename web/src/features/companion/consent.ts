// Giving and withdrawing consent: whether anything is recorded, and under which policy.
import type { CompanionStatus, PolicyChange } from "@sidebench/client";
import { refetchCompanion } from "../../shared/daemon/invalidation";
import { client } from "../../shared/daemon/login";
import { ask } from "../../shared/ui/Dialogs";
import { changeFor, EMPTY_POLICY, type PolicyEdit, type RecordingScope } from "./policy";

export async function setCapture(state: CompanionStatus["capture"]): Promise<void> {
  await client.call("companion::capture", { state });
  refetchCompanion();
}

async function setPolicy(change: PolicyChange): Promise<void> {
  await client.call("companion::set-policy", change);
  refetchCompanion();
}

/**
 * Edits the policy under a lock that all browser tabs share, because each write replaces a whole
 * list.
 */
export async function editPolicy(edit: PolicyEdit): Promise<void> {
  await navigator.locks.request("sidebench:policy", async () =>
    setPolicy(edit(await client.call("companion::policy", {}))),
  );
}

/**
 * Sets the policy, then switches recording on, so that nothing is recorded under the old policy.
 */
export async function switchOn(scope: RecordingScope, root: string): Promise<void> {
  await editPolicy(() => changeFor(scope, root));
  await setCapture("on");
}

export async function resetPolicy(): Promise<void> {
  const answer = await ask({
    title: "Reset the policy?",
    detail:
      "Your lists of apps, workspaces, sites and rules are emptied. Nothing is recorded until you allow an app again. History and pairings stay.",
    choices: ["Reset"],
    danger: "Reset",
  });
  if (answer) await setPolicy(EMPTY_POLICY);
}
