// Applies a run, and offers to undo that apply alone.
import type { ApplyReport, Run, WorkspaceClient } from "@sidebench/client";
import { nameOfRun } from "@sidebench/client/display/runs";
import { applySummary } from "@sidebench/client/display/worktrees";
import { toast, toastWithAction } from "../../shared/ui/Toasts";
import { showUndoPreview } from "../undo/actions";

export async function apply(api: WorkspaceClient, run: Run, paths?: string[]) {
  const [newest] = (await api.call("journal::log", { limit: 1 })).changes;
  const report: ApplyReport = await api.call("runs::apply", { run_id: run.id, paths });
  if (!report.applied) return report;
  if (report.files.some(({ undoable }) => undoable)) {
    toastWithAction(applySummary(report), {
      label: "Undo",
      run: () => undo(api, run, newest?.id ?? 0),
    });
  } else {
    toast(applySummary(report));
  }
  return report;
}

/**
 * Undoes by change ids, because the run's id selects its worktree while any of it is left to apply.
 */
async function undo(api: WorkspaceClient, run: Run, after: number): Promise<void> {
  const change_ids: number[] = [];
  let before: number | undefined;
  do {
    const { changes, next } = await api.call("journal::log", { before, limit: 200 });
    const own = changes.filter(
      ({ id, cause, author }) => id > after && cause === "apply" && author.run_id === run.id,
    );
    change_ids.push(...own.map(({ id }) => id));
    before = next ?? undefined;
  } while (before !== undefined && before > after);
  const title = `Undo what was applied from ${nameOfRun(run)}`;
  showUndoPreview({ verb: "Undo", title, selection: { change_ids } });
}
