// The wording of a commit of one author's work, and of what has become of a run's.
import type { DaemonError, ReplyOf, WorkState } from "../index";
import { count, sentence } from "./words";

export const APPLY_FIRST = "This run's work is in its worktree. Apply it, and then commit it.";
export const NOTHING_TO_COMMIT =
  "There is nothing to commit. This work is committed, undone, or not for git to keep.";

const WORK_NOTES: Record<WorkState, string | null> = {
  uncommitted: null,
  committed: "committed",
  undone: "undone",
  elsewhere: "elsewhere",
};

/** The word for a run's work, unless it simply lies uncommitted in the files. */
export function workNote(work: WorkState | null | undefined): string | null {
  return work ? WORK_NOTES[work] : null;
}

/** The reason of a `depends_on_others`. Its hint is left out, because that names a request's field. */
export function dependencyReason({ message }: DaemonError): string {
  return sentence(message.charAt(0).toUpperCase() + message.slice(1));
}

export function shortSha(sha: string): string {
  return sha.slice(0, 7);
}

export function committedNote({ sha, files, warnings }: ReplyOf<"editor::git::commit">): string {
  const made = `Committed ${count(files.length, "file")} as ${shortSha(sha ?? "")}.`;
  return [made, ...warnings.map(sentence)].join(" ");
}
