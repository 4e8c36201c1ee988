// Groups a file's hunks into blocks. Hunks that touch or share context form one block.
import type { DiffHunk, FileDiff } from "@sidebench/client";
import {
  isPresent,
  isSplit,
  linesBetween,
  linesOf,
  linesToday,
} from "@sidebench/client/display/hunks";
import type { PatchLine } from "@sidebench/components";
import { numbered } from "./lines";
import { splitLayout } from "./split-hunk";

/** A hunk's lines, or context if it has no hunk. */
export interface Piece {
  hunk?: DiffHunk;
  lines: PatchLine[];
}

export interface Block {
  hunks: DiffHunk[];
  pieces: Piece[];
}

function ownLines(hunk: DiffHunk): PatchLine[] {
  return [
    ...numbered("removed", linesOf(hunk.removed_text), !isPresent(hunk) && hunk.line),
    ...numbered("added", linesOf(hunk.added_text), hunk.state === "applied" && hunk.line),
  ];
}

function piecesOf(hunk: DiffHunk, before: string[], own: PatchLine[], after: string[]): Piece[] {
  // A hunk that was changed since has an unknown length, so the lines after it get no numbers.
  const end = hunk.state !== "changed" && hunk.line + linesToday(hunk);
  return [
    { lines: numbered("context", before, hunk.line - before.length) },
    { hunk, lines: own },
    { lines: numbered("context", after, end) },
  ].filter((piece) => piece.hunk ?? piece.lines.length > 0);
}

/** The number of lines between two hunks, or Infinity if they cannot be in one block. */
function roomBetween(first: DiffHunk, second: DiffHunk | undefined): number {
  if (!second) return Infinity;
  const between = linesBetween(first, second);
  // A hunk that was changed since may be shorter today than its own lines are.
  if (first.state === "changed" && second.state === "undone") return Math.max(between, 0);
  return between < 0 ? Infinity : between;
}

const laidOut = new WeakMap<FileDiff, Block[]>();

/** Lays a file out when it is first needed, and only once: comments know lines by identity. */
export function blocksOfFile(file: FileDiff): Block[] {
  const blocks = laidOut.get(file) ?? blocksOf(file.hunks, file.patch);
  laidOut.set(file, blocks);
  return blocks;
}

/** A file's hunks in the order of its blocks. */
export function hunksInOrder({ hunks }: FileDiff): DiffHunk[] {
  return hunks.toSorted((a, b) => Number(a.note === null) - Number(b.note === null));
}

export function linesOfHunk(file: FileDiff, hunk: DiffHunk): PatchLine[] {
  const pieces = blocksOfFile(file).flatMap((block) => block.pieces);
  return pieces.find((piece) => piece.hunk === hunk)?.lines ?? [];
}

export function blocksOf(hunks: DiffHunk[], patch: string): Block[] {
  const blocks: Block[] = hunks.flatMap((hunk) =>
    hunk.note === null
      ? []
      : [{ hunks: [hunk], pieces: [{ hunk, lines: [{ kind: "note", text: hunk.note }] }] }],
  );
  const textual = hunks.filter(({ note }) => note === null);
  let block: Block | undefined;
  // How many lines lie between the last one that is laid out and the next hunk.
  let unshown = Infinity;
  for (const [index, hunk] of textual.entries()) {
    const split = isSplit(hunk) ? splitLayout(hunk, patch) : undefined;
    if (split && !split.isInOrder) {
      blocks.push({ hunks: [hunk], pieces: [{ hunk, lines: split.lines }] });
      unshown = Infinity;
      continue;
    }
    const lead = linesOf(hunk.context_before);
    const before = lead.slice(Math.max(lead.length - unshown, 0));
    if (!block || unshown > before.length) {
      block = { hunks: [], pieces: [] };
      blocks.push(block);
    }
    const room = roomBetween(hunk, textual[index + 1]);
    const after = linesOf(hunk.context_after).slice(0, room);
    block.hunks.push(hunk);
    block.pieces.push(...piecesOf(hunk, before, split?.lines ?? ownLines(hunk), after));
    unshown = room - after.length;
  }
  return blocks;
}
