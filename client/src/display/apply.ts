// How applying a run's worktree to the workspace is described.
import type { AppliedFile, ApplyReport, BranchChange, Settlement } from "../index";
import { count, readable } from "./words";

export const PREVIEW_CHANGED =
  "The files changed after the preview, so nothing was written. This is the new preview.";

/** What applying does to a file, beyond its patch. */
export function applyNotes({ kind, from, merged, undoable, conflict }: AppliedFile): string[] {
  const notes = [
    !conflict && (from !== null ? `moved from ${from}` : kind !== "modified" && kind),
    merged && "merged with the workspace's changes",
    !undoable && "cannot be undone",
  ];
  return notes.filter((note) => note !== false);
}

/** Whether the daemon refuses the apply for a reason that no file has. A warning gives it. */
export function isRefused({ conflict, files }: Pick<ApplyReport, "conflict" | "files">): boolean {
  return conflict && !files.some((file) => file.conflict);
}

/** Describes what an apply would do. */
export function describeApplyDryRun(report: Pick<ApplyReport, "conflict" | "files">): string {
  const { files } = report;
  const conflicts = files.filter(({ conflict }) => conflict).length;
  if (isRefused(report)) return "This run cannot be applied as it is.";
  if (files.length === 0) return "There is nothing to apply.";
  if (conflicts === 0) return `${count(files.length, "file")} will change in the workspace.`;
  return `${count(conflicts, "file conflicts", "files conflict")} with the workspace.`;
}

export function branchName(name: string): string {
  return name === "HEAD" ? "a detached HEAD" : `“${name}”`;
}

/** What the user must agree to if the workspace has switched branch. */
export function branchConsent({ from, to }: BranchChange): string {
  return `Apply the work that was done on ${branchName(from)} to ${branchName(to)}`;
}

/** The files that an apply writes. The daemon also lists those that the workspace keeps. */
export function writtenFiles(files: AppliedFile[], settlements: Settlement[] = []): AppliedFile[] {
  const kept = settlements.filter(({ keep }) => keep === "workspace").map(({ path }) => path);
  return files.filter(({ path }) => !kept.includes(path));
}

export function applySummary(files: AppliedFile[], settlements?: Settlement[]): string {
  if (files.length === 0) return "There was nothing to apply.";
  const written = writtenFiles(files, settlements);
  const kept = files.filter((file) => !written.includes(file));
  const sentences = [
    written.length > 0 && `Applied ${nameOf(written)} to the workspace.`,
    kept.length > 0 && `Kept the workspace's version of ${nameOf(kept)}.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

function nameOf(files: AppliedFile[]): string {
  return files.length === 1 && files[0] ? readable(files[0].path) : count(files.length, "file");
}
