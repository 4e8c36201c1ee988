// Grants and revokes trust in the workspace, which agents and canvas extensions need to start.
import { hasCode } from "@sidebench/client";
import { TRUST_RISK } from "@sidebench/client/display/launch";
import { sentence } from "@sidebench/client/display/words";
import { refetchDefinitions } from "../../shared/daemon/invalidation";
import { ask } from "../../shared/ui/Dialogs";
import { toast } from "../../shared/ui/Toasts";
import type { Workspace } from "../../shared/workspace/workspace";

/** Resolves to whether the user granted it. */
export async function grantTrust({ api }: Workspace, detail = TRUST_RISK): Promise<boolean> {
  const title = "Trust this workspace?";
  if (!(await ask({ title, detail, choices: ["Trust"], noDefault: true }))) return false;
  await api.call("trust::grant", {});
  refetchDefinitions();
  return true;
}

/**
 * Runs `work`. If it fails as untrusted, asks for trust and retries. Resolves to undefined if the
 * user refuses.
 */
export async function withTrustPrompt<Result>(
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
