// The schedules view: each schedule, and the times at which it was due.
import { basename } from "node:path";
import type { Firing, Schedule } from "@sidebench/client";
import { nextLabel, outcomeLabel } from "@sidebench/client/display/schedules";
import { triggerLabel } from "@sidebench/client/display/timing";
import { dayAndTime } from "@sidebench/client/display/words";
import { oneLine, scheduleLabels } from "../display/labels";
import { STATUS_ICONS } from "./runs";
import type { Scene } from "./scene";
import { Row, type Look } from "./tree";

export class ScheduleRow extends Row {
  constructor(
    private readonly scene: Scene,
    readonly schedule: Schedule,
  ) {
    super();
    if (schedule.last) this.children = () => this.firings();
  }

  look(): Look {
    const { schedule } = this;
    const { id, name, root, trigger, problem, next_fire_at } = schedule;
    const next = `${next_fire_at === null ? "" : "next "}${nextLabel(schedule)}`;
    return {
      id,
      label: oneLine(name),
      description: [this.scene.board.showsAll && basename(root), triggerLabel(trigger), next],
      tooltip: [...scheduleLabels(schedule), ...(problem ? [problem.message] : [])],
      icon: problem ? "warning" : "calendar",
      colour: problem ? "list.warningForeground" : undefined,
      traits: ["schedule"],
    };
  }

  private async firings(): Promise<Row[]> {
    const { scene, schedule } = this;
    const history = await scene.board.client.call("schedules::history", {
      schedule_id: schedule.id,
    });
    return history.firings.map((firing) => new FiringRow(scene, firing));
  }
}

class FiringRow extends Row {
  constructor(
    scene: Scene,
    private readonly firing: Firing,
  ) {
    super();
    const { run_id } = firing;
    if (run_id !== null) this.open = () => scene.transcripts.show(run_id);
  }

  look(): Look {
    const { at, outcome, reason, run_status } = this.firing;
    return {
      label: dayAndTime(at),
      description: [outcomeLabel(this.firing), reason && oneLine(reason.message, 200)],
      icon: STATUS_ICONS[run_status ?? (outcome === "failed" ? "failed" : "cancelled")],
    };
  }
}

export function scheduleRows(scene: Scene): Row[] {
  return (scene.board.schedules.value ?? []).map((schedule) => new ScheduleRow(scene, schedule));
}
