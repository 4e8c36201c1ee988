// Why a run went wrong, with the last that its agent printed.
import type { Run } from "@sidebench/client";
import { Output } from "../transcript/Output";
import { hasFailed, RUN_STATES } from "./runs";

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
