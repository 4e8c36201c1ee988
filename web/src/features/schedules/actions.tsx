// Creates, edits, fires, enables and deletes schedules.
import type { Schedule } from "@sidebench/client";
import type { KeyboardEvent } from "react";
import { refetchDefinitions } from "../../shared/daemon/invalidation";
import { isUnmodifiedKey } from "../../shared/lib/keys";
import { ask, showDialog } from "../../shared/ui/Dialogs";
import { reportFailure, toastWithAction } from "../../shared/ui/Toasts";
import type { Workspace } from "../../shared/workspace/workspace";
import { ScheduleDialog } from "./ScheduleDialog";

/** Without a schedule, the form makes a new one. */
export function showScheduleForm(schedule?: Schedule): void {
  refetchDefinitions();
  showDialog((close) => <ScheduleDialog opened={schedule} close={close} />);
}

async function fireNow({ api, tabs }: Workspace, { id, name }: Schedule): Promise<void> {
  const run = await api.client.call("schedules::trigger", { schedule_id: id });
  toastWithAction(`Started ${name}.`, {
    label: "Open the run",
    run: () => tabs.show({ kind: "run", runId: run.id }),
  });
}

async function deleteSchedule({ api, tabs }: Workspace, { id, name }: Schedule): Promise<void> {
  const answer = await ask({
    title: `Delete the schedule ${name}?`,
    detail: "Its history goes with it. Its runs and their changes stay.",
    choices: ["Delete"],
    danger: "Delete",
  });
  if (!answer) return;
  await api.client.call("schedules::delete", { schedule_id: id });
  const tab = tabs.all.find((tab) => tab.kind === "schedule" && tab.scheduleId === id);
  if (tab) await tabs.close(tab);
}

export function actionsOn(workspace: Workspace, schedule: Schedule) {
  const { id: schedule_id, enabled } = schedule;
  const toggle = () =>
    workspace.api.client.call(enabled ? "schedules::disable" : "schedules::enable", {
      schedule_id,
    });
  return [
    { label: "Run now", key: "R", run: () => fireNow(workspace, schedule) },
    { label: "Edit…", key: "E", run: () => showScheduleForm(schedule) },
    { label: enabled ? "Disable" : "Enable", key: "D", run: toggle },
    { label: "Delete…", key: "Delete", run: () => deleteSchedule(workspace, schedule) },
  ];
}

export function actOnKey(workspace: Workspace, schedule: Schedule, event: KeyboardEvent): void {
  const pressed = event.key.toLowerCase();
  const action = actionsOn(workspace, schedule).find(({ key }) => key.toLowerCase() === pressed);
  if (!action || !isUnmodifiedKey(event)) return;
  event.preventDefault();
  reportFailure(action.run());
}
