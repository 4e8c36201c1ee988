// How a run's worktree, and applying it to the workspace, are described.
import type { AppliedFile, ApplyReport, Run } from "../index";
import { count } from "./words";

type RunLocation = Pick<Run, "root" | "review_root" | "worktree" | "files">;

export function isDiscarded({ worktree }: Pick<Run, "worktree">): boolean {
  return Boolean(worktree?.discarded_at);
}

/** Whether there is a worktree to apply or discard. */
export function hasWorktree(run: Pick<Run, "worktree">): boolean {
  return Boolean(run.worktree) && !isDiscarded(run);
}

/**
 * Whether the run has written in its worktree since all of that was last applied. Only a dry run
 * knows of an apply that was undone, or of the user's own edits there.
 */
export function awaitsApply({ root, review_root, files }: Omit<RunLocation, "worktree">): boolean {
  return review_root !== root && files.some(({ access }) => access === "write");
}

/** What has become of the worktree, if anything. */
export function worktreeState(run: RunLocation): "discarded" | "to apply" | "applied" | null {
  if (isDiscarded(run)) return "discarded";
  if (awaitsApply(run)) return "to apply";
  return run.worktree?.applied_at ? "applied" : null;
}

/** The executor and the worktree's state. Null for a run that works in the workspace itself. */
export function executorLabel(run: RunLocation & Pick<Run, "executor">): string | null {
  return run.worktree ? [run.executor, worktreeState(run)].filter(Boolean).join(", ") : null;
}

const CONFLICTS: Record<NonNullable<AppliedFile["reason"]>, string> = {
  same_lines: "The run and the workspace changed the same lines.",
  both_created: "The run and the workspace both created it.",
  both_moved: "The run and the workspace moved it to different places.",
  deleted_in_workspace: "The run changed it, and it was deleted in the workspace.",
  deleted_by_run: "The run deleted it, and it was changed in the workspace.",
  path_taken: "Something else in the workspace has its name.",
  read_only: "It is read-only in the workspace.",
  not_mergeable: "Both changed it, and it is binary, secret, too large or a symlink.",
};

/** Why a file cannot be applied, as a sentence. Later releases add reasons. */
export function conflictReason(reason: string | null): string {
  const known: Partial<Record<string, string>> = CONFLICTS;
  return known[reason ?? ""] ?? "It cannot be merged with the workspace's.";
}

/** What applying does to a file, beyond its patch. */
export function applyNotes({ kind, from, merged, undoable, conflict }: AppliedFile): string[] {
  if (conflict) return [];
  const notes = [
    from !== null ? `moved from ${from}` : kind !== "modified" && kind,
    merged && "merged with the workspace's changes",
    !undoable && "cannot be undone",
  ];
  return notes.filter((note) => note !== false);
}

/** Describes what an apply would do. */
export function describeApplyDryRun({ files }: Pick<ApplyReport, "files">): string {
  const conflicts = files.filter(({ conflict }) => conflict).length;
  if (files.length === 0) return "There is nothing to apply.";
  if (conflicts === 0) return `${count(files.length, "file")} will change in the workspace.`;
  return `${count(conflicts, "file conflicts", "files conflict")} with the workspace.`;
}

export function applySummary({ files }: Pick<ApplyReport, "files">): string {
  const [first] = files;
  if (!first) return "There was nothing to apply.";
  return `Applied ${files.length === 1 ? first.path : count(files.length, "file")} to the workspace.`;
}
