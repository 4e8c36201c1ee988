// Joins a file's hunks that touch into the blocks that a diff editor draws as one.
import type { DiffHunk } from "@sidebench/client";
import { areUndone, startOf } from "@sidebench/client/display/hunks";
import { oneLine } from "../labels";

export interface Block {
  hunks: DiffHunk[];
  /** Its lines on the diff's right side, from 1. Zero for what is not lines, such as a move. */
  first: number;
  last: number;
  place: string;
  excerpt: string;
  state: "undone" | "changed since" | null;
}

export function lineCounts(hunks: DiffHunk[]): string {
  const total = (key: "added" | "removed") => hunks.reduce((sum, hunk) => sum + hunk[key], 0);
  const [added, removed] = [total("added"), total("removed")];
  return [added > 0 && `+${added}`, removed > 0 && `−${removed}`].filter(Boolean).join(" ");
}

const endOf = (hunk: DiffHunk) => startOf(hunk) + hunk.new_lines;

function blockOf(hunks: [DiffHunk, ...DiffHunk[]]): Block {
  const [{ note }] = hunks;
  const first = startOf(hunks[0]);
  const last = Math.max(endOf(hunks.at(-1) ?? hunks[0]) - 1, first);
  const text = (key: "added_text" | "removed_text") =>
    hunks
      .map((hunk) => hunk[key])
      .join("")
      .trim();
  const state = areUndone(hunks)
    ? "undone"
    : hunks.some(({ state }) => state === "changed")
      ? "changed since"
      : null;
  if (note !== null) return { hunks, first: 0, last: 0, place: note, excerpt: "", state };
  const place = first === last ? `Line ${first}` : `Lines ${first}–${last}`;
  const excerpt = oneLine((text("added_text") || text("removed_text")).replace(/\n.*/s, " …"));
  return { hunks, first, last, place, excerpt, state };
}

export function blocksOf(hunks: DiffHunk[]): Block[] {
  const groups: [DiffHunk, ...DiffHunk[]][] = [];
  let previous: DiffHunk | undefined;
  for (const hunk of hunks) {
    const touches =
      previous?.note === null && hunk.note === null && startOf(hunk) <= endOf(previous);
    if (touches) groups.at(-1)?.push(hunk);
    else groups.push([hunk]);
    previous = hunk;
  }
  return groups.map(blockOf);
}

/** Lines that were only removed have no line of their own, so the line above them counts too. */
export function blockAt(blocks: Block[], line: number): Block | undefined {
  const isRemoval = ({ hunks }: Block) => hunks.every(({ new_lines }) => new_lines === 0);
  return (
    blocks.find(({ first, last }) => first <= line && line <= last) ??
    blocks.find((block) => isRemoval(block) && block.first === line + 1)
  );
}
