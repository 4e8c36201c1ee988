// The bar of a run that has a worktree: its executor, what is left to apply, and Apply and Discard.
import type { Run } from "@sidebench/client";
import { isLive } from "@sidebench/client/display/runs";
import { sentence } from "@sidebench/client/display/words";
import { awaitsApply, describeWorktree, hasWorktree } from "@sidebench/client/display/worktrees";
import { Box } from "lucide-react";
import { withShortcut } from "../../shared/lib/shortcuts";
import { useOperation } from "../../shared/workspace/use-operation";
import { showApply, showDiscard } from "./actions";

export function WorktreeBar({ run }: { run: Run }) {
  const executors = useOperation("executors::list", {}, { enabled: run.worktree !== null }).data;
  const hasEnded = hasWorktree(run) && !isLive(run);
  if (!run.worktree) return null;

  const about = executors?.executors.find(({ name }) => name === run.executor)?.description;
  const { kept_because } = run.worktree;
  return (
    <section className="worktree-bar" aria-label="Worktree">
      <Box size={14} className="muted" />
      <p>
        <strong title={about}>{run.executor}</strong>{" "}
        <span role="status" className="muted">
          {describeWorktree(run.worktree, isLive(run))}
        </span>
        {kept_because && (
          <span className="warning-text"> The clean-up kept it: {sentence(kept_because)}</span>
        )}
      </p>
      {hasWorktree(run) && (
        <div className="buttons">
          <button
            className={awaitsApply(run) ? "button primary" : "button"}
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
