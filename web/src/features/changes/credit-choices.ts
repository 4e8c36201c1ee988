// The menu that credits a change to another author.
import type { Change, Run } from "@sidebench/client";
import { nameOfRun, taskOfRun } from "@sidebench/client/display/runs";
import type { MenuItem } from "../../shared/ui/Menus";
import type { Workspace } from "../../shared/workspace/workspace";

const RECENT_RUNS = 6;

function labelOf(run: Run): string {
  return [nameOfRun(run), taskOfRun(run)].filter(Boolean).join(": ");
}

/** The menu's items: the user, the change's candidate runs, and recent runs. */
export async function creditChoices({ api }: Workspace, change: Change): Promise<MenuItem[]> {
  const { author, certainty } = change;
  const { runs } = await api.call("runs::list", { limit: RECENT_RUNS });
  const names = new Map([
    ...author.candidates.map(({ run_id, name }) => [run_id, name] as const),
    ...runs.map((run) => [run.id, labelOf(run)] as const),
  ]);
  const credit = (label: string, run_id?: string | null) => ({
    label,
    run: () => api.call("journal::assign", { change_ids: [change.id], run_id }),
  });
  const others = [...names].filter(([id]) => id !== author.run_id || certainty === "inferred");
  return [credit("Me"), ...others.map(([id, name]) => credit(name, id))];
}
