// The bar of a run that has a worktree: its executor, what is left to apply, and Apply and Discard.
import type { ApplyReport, Run } from "@sidebench/client";
import { isLive } from "@sidebench/client/display/runs";
import { count, dayAndTime, sentence } from "@sidebench/client/display/words";
import { awaitsApply, hasWorktree } from "@sidebench/client/display/worktrees";
import { Box } from "lucide-react";
import { withShortcut } from "../../shared/lib/shortcuts";
import { useOperation } from "../../shared/workspace/use-operation";
import { showApply, showDiscard } from "./actions";

export function WorktreeBar({ run }: { run: Run }) {
  const executors = useOperation("executors::list", {}, { enabled: run.worktree !== null }).data;
  const hasEnded = hasWorktree(run) && !isLive(run);
  const dryRun = useOperation(
    "runs::apply",
    // `as_reported` avoids contacting the executor, so that looking at a run does not start its
    // container.
    { run_id: run.id, dry_run: true, as_reported: true },
    { enabled: hasEnded },
  );
  if (!run.worktree) return null;

  const left = hasEnded && !dryRun.error ? dryRun.data : undefined;
  const hasWork = left ? left.files.length > 0 : awaitsApply(run);
  const about = executors?.executors.find(({ name }) => name === run.executor)?.description;
  const { kept_because } = run.worktree;
  return (
    <section className="worktree-bar" aria-label="Worktree">
      <Box size={14} className="muted" />
      <p>
        <strong title={about}>{run.executor}</strong>{" "}
        <span role="status" className={left?.conflict ? "warning-text" : "muted"}>
          {statusText(run, left)}
        </span>
        {kept_because && (
          <span className="warning-text"> The clean-up kept it: {sentence(kept_because)}</span>
        )}
      </p>
      {hasWorktree(run) && (
        <div className="buttons">
          <button
            className={hasWork && hasEnded ? "button primary" : "button"}
            title={withShortcut("Preview, then merge its changes into the workspace", "apply")}
            onClick={() => showApply(run)}
          >
            Apply…
          </button>
          <button
            className="button"
            title={hasEnded ? "Remove its worktree" : "The run must end first"}
            disabled={!hasEnded}
            onClick={() => showDiscard(run)}
          >
            Discard…
          </button>
        </div>
      )}
    </section>
  );
}

function statusText(run: Run, left: ApplyReport | undefined): string {
  const { applied_at, discarded_at } = run.worktree ?? {};
  const applied = applied_at ? `Applied ${dayAndTime(applied_at)}.` : "";
  if (discarded_at) return `${applied} Discarded ${dayAndTime(discarded_at)}.`.trim();
  if (isLive(run)) return "It works in a copy. The workspace changes only when you apply.";
  if (!left) return awaitsApply(run) ? "Its changes are not applied yet." : applied;
  if (left.files.length === 0) return `${applied} Nothing is left to apply.`.trim();
  const conflicts = left.files.filter(({ conflict }) => conflict).length;
  const waiting = `${count(left.files.length, "file")} to apply`;
  return conflicts > 0 ? `${waiting}, ${conflicts} in conflict.` : `${waiting}.`;
}
