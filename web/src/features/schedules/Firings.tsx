// Lists a schedule's firings and their outcomes, newest first.
import { outcomeLabel } from "@sidebench/client/display/schedules";
import { dayAndTime, fullTime } from "@sidebench/client/display/words";
import { useState } from "react";
import { Explanation } from "../../shared/ui/Explanation";
import { useWorkspace } from "../../shared/workspace/context";
import { FiringIcon } from "./FiringIcon";
import { useFirings } from "./use-schedule";

const LATE_MS = 60_000;

/** Shows `step` firings, and as many more at each press of a button. */
export function Firings({ scheduleId, step }: { scheduleId: string; step: number }) {
  const { tabs } = useWorkspace();
  const { data, error } = useFirings(scheduleId);
  const [shown, setShown] = useState(step);
  if (!data) {
    return (
      error && (
        <p className="error-text">
          <Explanation error={error} />
        </p>
      )
    );
  }
  if (data.firings.length === 0) {
    return <p className="muted">It has not fired yet. Run it now to try it out.</p>;
  }
  return (
    <>
      <ol className="firings" aria-label="Firings">
        {data.firings.slice(0, shown).map((firing, index) => {
          const { at, due_at: due, reason, run_id: runId } = firing;
          const late = due !== null && Date.parse(at) - Date.parse(due) > LATE_MS;
          const repeated = reason?.message === data.firings[index - 1]?.reason?.message;
          const why = reason && (repeated ? "the same reason" : reason.message);
          const notes = [due === null && "by hand", late && `due ${dayAndTime(due)}`, why];
          return (
            <li key={data.firings.length - index}>
              <time className="muted" dateTime={at} title={fullTime(at)}>
                {dayAndTime(at)}
              </time>
              <FiringIcon firing={firing} />
              <span>
                {runId === null ? (
                  outcomeLabel(firing)
                ) : (
                  <button
                    className="link"
                    title="Open the run"
                    onClick={() => tabs.show({ kind: "run", runId })}
                  >
                    {outcomeLabel(firing)}
                  </button>
                )}
                <span className="muted">{notes.map((note) => note && ` · ${note}`)}</span>
              </span>
            </li>
          );
        })}
      </ol>
      {data.firings.length > shown && (
        <div className="buttons">
          <button className="button" onClick={() => setShown(shown + step)}>
            Earlier
          </button>
        </div>
      )}
    </>
  );
}
