// The ways into the journal from a file, and correcting who a change is credited to.
import type { BlameRange, Change, Run } from "@sidebench/client";
import { nameOfRun, taskOfRun } from "@sidebench/client/display/runs";
import { creditAt } from "../editor/author-gutter";
import type { OpenFile } from "../files/open-file";
import type { Tabs } from "../tabs/tabs";
import type { MenuItem } from "../ui/Menus";
import { toast } from "../ui/Toasts";
import type { Workspace } from "../workspace/workspace";

/** Opens at the change that wrote `lines`, or else at the newest. */
export function showHistory(tabs: Tabs, file: OpenFile, lines?: BlameRange): void {
  const path = file.state.format?.target ?? file.state.path;
  tabs.show({ kind: "history", path, changeId: lines?.change_id ?? undefined });
}

export function showLineChange(tabs: Tabs, file: OpenFile): void {
  const credit = file.state.editor && creditAt(file.state.editor);
  if (credit === "unsaved") toast("This line is yours, and not saved yet.");
  else if (credit) showHistory(tabs, file, credit);
  else toast("This line is older than the journal, or git brought it from a commit.");
}

const RECENT_RUNS = 6;

const labelOf = (run: Run) => [nameOfRun(run), taskOfRun(run)].filter(Boolean).join(": ");

/** Everyone else who may have made the change: the person, its candidates and recent runs. */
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
