// Why a schedule could not start its run now.
import type { Schedule } from "@sidebench/client";
import { explainProblem, sentence } from "@sidebench/client/display/words";
import { Banner } from "../../shared/ui/Banner";
import { WithCode } from "../../shared/ui/Text";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { grantTrust } from "../launch/trust";

export function Problem({ schedule: { problem } }: { schedule: Schedule }) {
  const workspace = useWorkspace();
  if (!problem) return null;
  const untrusted = problem.code === "untrusted";
  const trust = { "Trust…": () => reportFailure(grantTrust(workspace)) };
  return (
    <Banner tone="warning" actions={untrusted ? trust : undefined}>
      <strong>It cannot start.</strong>{" "}
      <WithCode text={untrusted ? sentence(problem.message) : explainProblem(problem)} />
    </Banner>
  );
}
