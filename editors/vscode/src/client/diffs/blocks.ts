// Joins a file's hunks that touch into the blocks that a diff editor draws as one.
import type { DiffHunk } from "@sidebench/client";
import {
  absenceOf,
  isSplit,
  linesBetween,
  linesToday,
  startOf,
} from "@sidebench/client/display/hunks";
import { oneLine } from "../display/labels";

export interface Block {
  hunks: DiffHunk[];
  /**
   * The block's first line, from 1, on the diff's right side, or in the file if it is undone. Zero
   * for a change without lines, such as a rename.
   */
  first: number;
  last: number;
  place: string;
  excerpt: string;
  state: "undone" | "elsewhere" | "changed since" | null;
}

function firstLineOf(hunk: DiffHunk): number {
  return hunk.state === "undone" ? hunk.line : startOf(hunk);
}

function lastLineOf(hunk: DiffHunk): number {
  return firstLineOf(hunk) + (hunk.state === "undone" ? linesToday(hunk) : hunk.new_lines) - 1;
}

function placeOf(hunk: DiffHunk, first: number, last: number): string {
  if (first === last) return `Line ${first}`;
  return isSplit(hunk) ? `Between lines ${first} and ${last}` : `Lines ${first}–${last}`;
}

function blockOf(hunks: [DiffHunk, ...DiffHunk[]]): Block {
  const [{ note }] = hunks;
  const first = firstLineOf(hunks[0]);
  const last = Math.max(lastLineOf(hunks.at(-1) ?? hunks[0]), first);
  const text = (key: "added_text" | "removed_text") =>
    hunks
      .map((hunk) => hunk[key])
      .join("")
      .trim();
  const wasChanged = hunks.some(({ state }) => state === "changed");
  const state = absenceOf(hunks) ?? (wasChanged ? "changed since" : null);
  if (note !== null) return { hunks, first: 0, last: 0, place: note, excerpt: "", state };
  const place = placeOf(hunks[0], first, last);
  const excerpt = oneLine((text("added_text") || text("removed_text")).replace(/\n.*/s, " …"));
  return { hunks, first, last, place, excerpt, state };
}

/**
 * Whether two hunks form one block. A block is undone as one, so all its hunks are in the file or
 * none is.
 */
function areJoined(first: DiffHunk, second: DiffHunk): boolean {
  if ([first, second].some((hunk) => hunk.note !== null || isSplit(hunk))) return false;
  return absenceOf([first]) === absenceOf([second]) && linesBetween(first, second) === 0;
}

export function blocksOf(hunks: DiffHunk[]): Block[] {
  const groups: [DiffHunk, ...DiffHunk[]][] = [];
  let previous: DiffHunk | undefined;
  for (const hunk of hunks) {
    if (previous && areJoined(previous, hunk)) groups.at(-1)?.push(hunk);
    else groups.push([hunk]);
    previous = hunk;
  }
  return groups.map(blockOf);
}

/** The block at a line. A pure removal has no line of its own, so the line above it counts. */
export function blockAt(blocks: Block[], line: number): Block | undefined {
  const isRemoval = ({ hunks }: Block) => hunks.every(({ new_lines }) => new_lines === 0);
  const inDiff = blocks.filter(({ state }) => state !== "undone");
  const around = inDiff.filter(({ first, last }) => first <= line && line <= last);
  // A moved block spans the hunks between its two places, so those hunks are preferred to it.
  return (
    around.find(({ hunks }) => !hunks.some(isSplit)) ??
    inDiff.find((block) => isRemoval(block) && block.first === line + 1) ??
    around.at(-1)
  );
}
