// Lays out a hunk that spans two places, as a moved block does.
import type { DiffHunk } from "@sidebench/client";
import { linesOf, linesToday, startOf } from "@sidebench/client/display/hunks";
import { count } from "@sidebench/client/display/words";
import { parsePatch, type PatchLine } from "@sidebench/components";
import { numbered } from "./lines";

interface Layout {
  lines: PatchLine[];
  /** Whether the lines are in the file's order, so that the hunk's context fits around them. */
  isInOrder: boolean;
}

/**
 * Orders a hunk's two places by the file's patch, because the hunk does not say which comes first.
 */
export function splitLayout(hunk: DiffHunk, patch: string): Layout {
  const removed = numbered("removed", linesOf(hunk.removed_text), false);
  const added = linesOf(hunk.added_text);
  const between = hunk.new_lines - hunk.added;
  const offset = hunk.state === "applied" ? offsetOfAdded(hunk, patch) : undefined;
  if (offset === undefined) {
    const last = hunk.line + linesToday(hunk) - 1;
    const note: PatchLine = { kind: "note", text: `Between lines ${hunk.line} and ${last}` };
    return { lines: [note, ...removed, ...numbered("added", added, false)], isInOrder: false };
  }
  const gap: PatchLine = { kind: "note", text: `⋯ ${count(between, "line")} in between` };
  const placed = numbered("added", added, hunk.line + offset);
  const lines = offset === 0 ? [...placed, gap, ...removed] : [...removed, gap, ...placed];
  return { lines, isInOrder: true };
}

/** How far into the hunk its added lines start, if the patch has them at just one of its ends. */
function offsetOfAdded(hunk: DiffHunk, patch: string): number | undefined {
  const texts = new Map(parsePatch(patch).map(({ newLine, text }) => [newLine, text]));
  const added = linesOf(hunk.added_text);
  const ends = [0, hunk.new_lines - hunk.added].filter((offset) =>
    added.every((text, at) => texts.get(startOf(hunk) + offset + at) === text),
  );
  return ends.length === 1 ? ends[0] : undefined;
}
