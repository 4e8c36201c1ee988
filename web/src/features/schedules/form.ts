// A schedule as the fields of its form, and the requests that are built from them.
import type { Definition, RequestOf, Schedule } from "@sidebench/client";
import { timingOf, triggerOf, type Timing } from "@sidebench/client/display/timing";
import { NO_TASK, taskOf, type Task } from "../launch/task";

export interface Fields extends Task, Pick<Schedule, "name" | "missed" | "overlap"> {
  timing: Timing;
  cap: string;
}

type Update = RequestOf<"schedules::update">;

export function fieldsOf(schedule: Schedule | undefined): Fields {
  return {
    ...(schedule ? taskOf(schedule.launch) : NO_TASK),
    name: schedule?.name ?? "",
    timing: timingOf(schedule?.trigger),
    missed: schedule?.missed ?? "skip",
    overlap: schedule?.overlap ?? "skip",
    cap: String(schedule?.max_runs ?? ""),
  };
}

export function changesTask(changed: Partial<Fields>): boolean {
  return Object.keys(changed).some((field) => field in NO_TASK);
}

/** The schedule's arguments that its playbook no longer has. The form has no field for them. */
export function obsoleteArguments(schedule?: Schedule, playbook?: Definition): string[] {
  if (!playbook || playbook.name !== schedule?.launch.playbook) return [];
  const given = Object.keys(schedule.launch.args ?? {});
  return given.filter((name) => !playbook.args.some((argument) => argument.name === name));
}

/** Holds only what the user changed, so that what was changed elsewhere stays. */
export function updateOf(
  schedule: Schedule,
  { name, missed, overlap, cap, timing }: Partial<Fields>,
  launch: Update["launch"],
): Update {
  const trigger = timing && triggerOf(timing);
  // An equal trigger is not sent, because it would restart an interval.
  const isRetimed =
    JSON.stringify(trigger) !== JSON.stringify(triggerOf(fieldsOf(schedule).timing));
  // A launch is replaced as a whole, so it repeats what the form has no field for.
  const rest = { ...schedule.launch, agent: undefined, playbook: undefined, args: undefined };
  // Another agent has other models and modes.
  if (launch?.agent !== (schedule.launch.agent ?? undefined)) rest.options = undefined;
  return {
    schedule_id: schedule.id,
    name: name?.trim(),
    missed,
    overlap,
    max_runs: cap === undefined ? undefined : Number(cap),
    trigger: isRetimed ? trigger : undefined,
    launch: launch && { ...rest, ...launch },
  };
}
