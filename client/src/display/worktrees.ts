// How a run's worktree is described. `to_apply` alone says what is left, so that no two views
// disagree.
import type { FileDiff, Run } from "../index";
import { count, dayAndTime } from "./words";

type Located = Pick<Run, "worktree">;

export function isDiscarded({ worktree }: Located): boolean {
  return Boolean(worktree?.discarded_at);
}

/** Whether there is a worktree to apply or discard. */
export function hasWorktree(run: Located): boolean {
  return Boolean(run.worktree) && !isDiscarded(run);
}

/** False while the run is at work, because the daemon counts only once it has ended. */
export function awaitsApply({ worktree }: Located): boolean {
  return Boolean(worktree?.to_apply);
}

/** What has become of the worktree, if anything. */
export function worktreeState(run: Located): "discarded" | "to apply" | "applied" | null {
  if (isDiscarded(run)) return "discarded";
  if (awaitsApply(run)) return "to apply";
  return run.worktree?.to_apply === 0 && run.worktree.applied_at ? "applied" : null;
}

/** The executor and the worktree's state. Null for a run that works in the workspace itself. */
export function executorLabel(run: Located & Pick<Run, "executor">): string | null {
  return run.worktree ? [run.executor, worktreeState(run)].filter(Boolean).join(", ") : null;
}

/** The worktree's state in a sentence or two. */
export function describeWorktree(worktree: NonNullable<Run["worktree"]>, live: boolean): string {
  const { to_apply, applied_at, discarded_at } = worktree;
  const applied = applied_at ? `Applied ${dayAndTime(applied_at)}. ` : "";
  if (discarded_at) return `${applied}Discarded ${dayAndTime(discarded_at)}.`;
  if (live) return "It works in a copy. The workspace changes only when you apply.";
  if (to_apply === null) return "Its worktree is gone, or cannot be read.";
  return to_apply > 0
    ? `${count(to_apply, "file")} to apply.`
    : `${applied}Nothing is left to apply.`;
}

/** Says so if an apply would not bring this file of a worktree. */
export function landingNote({ landing }: Pick<FileDiff, "landing">): string | null {
  if (landing === "ignored") return "ignored, so never applied";
  return landing === "applied" ? "applied" : null;
}

/** Whether the file's change is only a patch, as is what git brought into a worktree. */
export function isWholePatch({ hunks, patch }: Pick<FileDiff, "hunks" | "patch">): boolean {
  return hunks.length === 0 && patch !== "";
}

export const WHOLE_PATCH =
  "Git brought some of this, or its history was trimmed, so it cannot be undone by hunk.";
