// This workspace's schedules, with the next time and the last outcome of each.
import type { Schedule } from "@sidebench/client";
import { nextLabel, outcomeLabel } from "@sidebench/client/display/schedules";
import { triggerLabel } from "@sidebench/client/display/timing";
import { Plus } from "lucide-react";
import type { KeyboardEvent } from "react";
import { IconButton } from "../../shared/ui/IconButton";
import { LoadFailure } from "../../shared/ui/LoadFailure";
import { RowList } from "../../shared/ui/RowList";
import { useWorkspace } from "../../shared/workspace/context";
import { useOperation } from "../../shared/workspace/use-operation";
import { actOnKey, showScheduleForm } from "./actions";
import { FiringIcon } from "./FiringIcon";

export function SchedulesPanel() {
  const workspace = useWorkspace();
  const { data, error } = useOperation("schedules::list", {});
  const schedules = data?.schedules ?? [];

  function onKey(schedule: Schedule, event: KeyboardEvent) {
    if (event.key !== "n") return actOnKey(workspace, schedule, event);
    event.preventDefault();
    showScheduleForm();
  }

  return (
    <>
      <header className="panel-header">
        <h2>Schedules</h2>
        <IconButton icon={Plus} label="New schedule" onClick={() => showScheduleForm()} />
      </header>
      {error && !data && <LoadFailure error={error} />}
      {data && schedules.length === 0 && (
        <div className="empty stack">
          <p>
            A schedule starts an agent or a playbook at set times, such as a review every night. It
            fires while the daemon runs, with or without this page.
          </p>
          <button className="button primary" onClick={() => showScheduleForm()}>
            Schedule a run
          </button>
        </div>
      )}
      <RowList
        label="Schedules"
        rows={schedules}
        rowHeight={46}
        keyOf={({ id }) => id}
        attributesOf={({ next_fire_at }) => ({ className: next_fire_at ? "item" : "item muted" })}
        render={renderSchedule}
        onChoose={({ id }, options) =>
          workspace.tabs.show({ kind: "schedule", scheduleId: id }, options)
        }
        onKey={onKey}
        takesPanelFocus
      />
      {schedules.length > 0 && (
        <footer className="key-hints">
          <kbd>N</kbd> new <kbd>E</kbd> edit <kbd>R</kbd> run now
        </footer>
      )}
    </>
  );
}

function renderSchedule(schedule: Schedule) {
  const { name, trigger, last, problem, next_fire_at: next } = schedule;
  return (
    <div className="summary" title={`${name}: ${triggerLabel(trigger)}`}>
      <div>
        <span className="clip grow">{name}</span>
        {problem && <span className="tag warning-text">blocked</span>}
        {last && <FiringIcon firing={last} />}
      </div>
      <div className="muted">
        <span className="clip grow">
          {next && "Next "}
          {nextLabel(schedule)}
        </span>
        {last && <span className="source">{outcomeLabel(last)}</span>}
      </div>
    </div>
  );
}
