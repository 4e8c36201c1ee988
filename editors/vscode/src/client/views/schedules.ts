// The schedules view: each schedule, and the times at which it was due.
import { basename } from "node:path";
import type { Firing, Schedule } from "@sidebench/client";
import { nextLabel, outcomeLabel } from "@sidebench/client/display/schedules";
import { triggerLabel } from "@sidebench/client/display/timing";
import { dayAndTime } from "@sidebench/client/display/words";
import { oneLine, scheduleLabels } from "../display/labels";
import { STATUS_ICONS } from "./runs";
import { Row, type RowAppearance } from "./tree";
import type { ViewContext } from "./view-context";

export class ScheduleRow extends Row {
  constructor(
    private readonly viewContext: ViewContext,
    readonly schedule: Schedule,
  ) {
    super();
    if (schedule.last) this.children = () => this.firings();
  }

  describe(): RowAppearance {
    const { schedule } = this;
    const { id, name, root, trigger, problem, next_fire_at } = schedule;
    const next = `${next_fire_at === null ? "" : "next "}${nextLabel(schedule)}`;
    return {
      id,
      label: oneLine(name),
      description: [this.viewContext.model.showsAll && basename(root), triggerLabel(trigger), next],
      tooltip: [...scheduleLabels(schedule), ...(problem ? [problem.message] : [])],
      icon: problem ? "warning" : "calendar",
      colour: problem ? "list.warningForeground" : undefined,
      menuContext: ["schedule"],
    };
  }

  private async firings(): Promise<Row[]> {
    const { viewContext, schedule } = this;
    const history = await viewContext.model.client.call("schedules::history", {
      schedule_id: schedule.id,
    });
    return history.firings.map((firing) => new FiringRow(viewContext, firing));
  }
}

class FiringRow extends Row {
  constructor(
    viewContext: ViewContext,
    private readonly firing: Firing,
  ) {
    super();
    const { run_id } = firing;
    if (run_id !== null) this.open = () => viewContext.transcripts.show(run_id);
  }

  describe(): RowAppearance {
    const { at, outcome, reason, run_status } = this.firing;
    return {
      label: dayAndTime(at),
      description: [outcomeLabel(this.firing), reason && oneLine(reason.message, 200)],
      icon: STATUS_ICONS[run_status ?? (outcome === "failed" ? "failed" : "cancelled")],
    };
  }
}

export function scheduleRows(viewContext: ViewContext): Row[] {
  return (viewContext.model.schedules.value ?? []).map(
    (schedule) => new ScheduleRow(viewContext, schedule),
  );
}
