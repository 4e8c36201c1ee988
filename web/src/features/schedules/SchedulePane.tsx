// One schedule's tab: when it fires, what it starts, and its history.
import { hasCode, type Schedule } from "@sidebench/client";
import { PERMISSIONS } from "@sidebench/client/display/launch";
import { MISSED, nextLabel, OVERLAP } from "@sidebench/client/display/schedules";
import { durationLabel, triggerLabel } from "@sidebench/client/display/timing";
import { count } from "@sidebench/client/display/words";
import { Sheet } from "../../shared/panes/Sheet";
import { DescriptionList } from "../../shared/ui/DescriptionList";
import { LoadFailure } from "../../shared/ui/LoadFailure";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { actionsOn, actOnKey } from "./actions";
import { Firings } from "./Firings";
import { Problem } from "./Problem";
import { useSchedule } from "./use-schedule";

export function SchedulePane({ scheduleId }: { scheduleId: string }) {
  const { data, error } = useSchedule(scheduleId);
  if (hasCode(error, "not_found")) return <p className="empty">This schedule was deleted.</p>;
  if (data) return <ScheduleView key={scheduleId} schedule={data} />;
  return error && <LoadFailure error={error} />;
}

function ScheduleView({ schedule }: { schedule: Schedule }) {
  const workspace = useWorkspace();
  return (
    <Sheet onKeyDown={(event) => actOnKey(workspace, schedule, event)}>
      <header>
        <p className="kind muted">{triggerLabel(schedule.trigger)}</p>
        <h2>{schedule.name}</h2>
      </header>
      <Problem schedule={schedule} />
      <DescriptionList terms={termsOf(schedule)} />
      <div className="buttons">
        {actionsOn(workspace, schedule).map(({ label, key, run }) => (
          <button key={key} className="button" title={key} onClick={() => reportFailure(run())}>
            {label}
          </button>
        ))}
      </div>
      <section className="standing" aria-label="History">
        <h3>History</h3>
        <Firings scheduleId={schedule.id} step={30} />
      </section>
    </Sheet>
  );
}

function termsOf(schedule: Schedule) {
  const { launch, missed, overlap, fired, max_runs: cap } = schedule;
  const { agent, playbook, prompt, args, permissions, timeout_s, executor } = launch;
  return {
    Next: nextLabel(schedule),
    Agent: agent,
    Playbook: playbook,
    Arguments: Object.entries(args ?? {})
      .map(([name, value]) => `${name} = ${String(value)}`)
      .join("\n"),
    Prompt: prompt,
    "Runs in": executor,
    Permissions: permissions && PERMISSIONS[permissions],
    "Time limit": timeout_s && durationLabel(timeout_s),
    "If missed": MISSED[missed],
    "If still running": OVERLAP[overlap],
    "So far": cap === null ? count(fired, "run") : `${fired} of ${count(cap, "run")}`,
  };
}
