// Applies a run, and offers to undo that apply alone.
import type { ApplyRequest, Run, WorkspaceClient } from "@sidebench/client";
import { applySummary, writtenFiles } from "@sidebench/client/display/apply";
import { nameOfRun } from "@sidebench/client/display/runs";
import { toast, toastWithAction } from "../../shared/ui/Toasts";
import { showUndoPreview } from "../undo/actions";

export async function apply(api: WorkspaceClient, run: Run, how: Omit<ApplyRequest, "run_id">) {
  const [newest] = (await api.call("journal::log", { limit: 1 })).changes;
  const report = await api.call("runs::apply", { run_id: run.id, ...how });
  if (!report.applied) return report;
  const summary = applySummary(report.files, how.settlements);
  if (writtenFiles(report.files, how.settlements).some(({ undoable }) => undoable)) {
    toastWithAction(summary, { label: "Undo", run: () => undo(api, run, newest?.id ?? 0) });
  } else {
    toast(summary);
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
