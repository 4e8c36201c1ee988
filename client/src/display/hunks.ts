// Where a run's hunks lie, and what is left of them.
import type { DiffHunk } from "../index";

/** Where a hunk begins in the diff. A unified diff numbers an empty side by the line before it. */
export function startOf({ new_start, new_lines }: DiffHunk): number {
  return new_lines === 0 ? new_start + 1 : new_start;
}

export function areUndone(hunks: DiffHunk[]): boolean {
  return hunks.every(({ state }) => state === "undone");
}
