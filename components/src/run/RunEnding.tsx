// Shows why a run failed, with the end of its agent's standard error.
import type { Run } from "@sidebench/client";
import { hasFailed, RUN_STATES } from "@sidebench/client/display/runs";
import { Output } from "../transcript/Output";

export function RunEnding({ run }: { run: Run }) {
  const { reason, status } = run;
  if (!hasFailed(run)) return null;
  return (
    <section className="run-ending" aria-label="Reason">
      <p>
        <strong className="error-text">{RUN_STATES[status]}.</strong> {reason?.message}
      </p>
      {reason?.stderr && <Output label="Standard error" text={reason.stderr} />}
    </section>
  );
}
