// Where a run's hunks lie, and what is left of them.
import type { DiffHunk } from "../index";

export const HUNK_ELSEWHERE = "This is in a stash or on another branch, and not in the file now.";

/**
 * Where a hunk begins in the diff. A unified diff numbers an empty side by the line before it.
 * Undone hunks are not in the diff, so their numbers can be compared only with each other's.
 */
export function startOf({ new_start, new_lines }: DiffHunk): number {
  return new_lines === 0 ? new_start + 1 : new_start;
}

/** How many lines a hunk spans in today's file. For one that was changed since, this is a guess. */
export function linesToday(hunk: DiffHunk): number {
  return isPresent(hunk) ? hunk.new_lines : hunk.old_lines;
}

/** How many lines lie between two hunks. Negative if the second starts inside the first. */
export function linesBetween(first: DiffHunk, second: DiffHunk): number {
  return (first.state === "undone") === (second.state === "undone")
    ? startOf(second) - startOf(first) - first.new_lines
    : second.line - first.line - linesToday(first);
}

/** Whether other lines lie between the hunk's own, as between the two places of a moved block. */
export function isSplit({ state, new_lines, added }: DiffHunk): boolean {
  // A hunk that was changed since is not split: its extra lines were inserted by someone else.
  return state !== "changed" && new_lines > added;
}

/** Whether the hunk is in the file today, so that it can be kept or undone. */
export function isPresent({ state }: DiffHunk): boolean {
  return state !== "undone" && state !== "elsewhere";
}

export function areUndone(hunks: DiffHunk[]): boolean {
  return hunks.every(({ state }) => state === "undone");
}

/** Why none of these hunks is in the file. Null if one is. */
export function absenceOf(hunks: DiffHunk[]): "undone" | "elsewhere" | null {
  if (hunks.some(isPresent)) return null;
  return areUndone(hunks) ? "undone" : "elsewhere";
}

/** Splits one of a hunk's texts. */
export function linesOf(text: string): string[] {
  return text === "" ? [] : text.replace(/\r?\n$/, "").split(/\r?\n/);
}
