// Above a transcript: a playbook's steps, where the run came from, and why it is not traced.
import type { Run } from "@sidebench/client";
import { SOURCES } from "@sidebench/client/display/definitions";
import { untracedNote } from "@sidebench/client/display/runs";
import { StepIcon } from "@sidebench/components";
import { useWorkspace } from "../../shared/workspace/context";
import { useSchedule } from "../schedules/use-schedule";

export function RunOutline({ run }: { run: Run }) {
  const { tabs } = useWorkspace();
  const schedule = useSchedule(run.schedule_id).data;
  // A built-in agent is left out: it has no versions, and the header names it.
  const used = run.definitions.filter(
    ({ kind, source }) => kind !== "agent" || source !== "builtin",
  );
  const untraced = untracedNote(run);
  if (run.steps.length === 0 && used.length === 0 && !schedule && !untraced) return null;
  return (
    <div className="run-outline">
      {run.steps.length > 0 && (
        <ol className="plan" aria-label="Steps">
          {run.steps.map(({ title, status }, index) => (
            <li key={index} className={status} title={title}>
              <StepIcon status={status} /> <span className="clip">{title}</span>
            </li>
          ))}
        </ol>
      )}
      <p className="origins muted" role="group" aria-label="Started from">
        {schedule && (
          <span>
            schedule{" "}
            <button
              className="link"
              onClick={() => tabs.show({ kind: "schedule", scheduleId: schedule.id })}
            >
              {schedule.name}
            </button>
          </span>
        )}
        {used.map(({ version, ...definition }, index) => (
          <span key={index}>
            {definition.kind}{" "}
            <button
              className="link"
              title={SOURCES[definition.source]}
              onClick={() =>
                tabs.show({ kind: "definition", definition, version: version ?? undefined })
              }
            >
              {definition.name}
              {version !== null && ` v${version}`}
            </button>
          </span>
        ))}
      </p>
      {untraced && (
        <p className="muted" role="note">
          {untraced}
        </p>
      )}
    </div>
  );
}
