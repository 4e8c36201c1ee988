// Lays a file's hunks out as blocks: hunks that touch or share context, with that context once.
import type { DiffHunk } from "@sidebench/client";
import { startOf } from "@sidebench/client/display/hunks";
import type { PatchLine } from "../diff/patch";

/** A hunk's lines, or context if it has no hunk. */
export interface Piece {
  hunk?: DiffHunk;
  lines: PatchLine[];
}

export interface Block {
  hunks: DiffHunk[];
  pieces: Piece[];
}

function linesOf(text: string): string[] {
  return text === "" ? [] : text.replace(/\r?\n$/, "").split(/\r?\n/);
}

/** Lines carry the numbers that they have on disk now, from `first`, or none if they are not there. */
function numbered(kind: PatchLine["kind"], texts: string[], first: number | false): PatchLine[] {
  return texts.map((text, at) => ({
    kind,
    text,
    newLine: first === false ? undefined : first + at,
  }));
}

function piecesOf(hunk: DiffHunk, before: string[], after: string[]): Piece[] {
  const { line, state } = hunk;
  const own = [
    ...numbered("removed", linesOf(hunk.removed_text), state === "undone" && line),
    ...numbered("added", linesOf(hunk.added_text), state === "applied" && line),
  ];
  // How much is left of a hunk that was changed since is not known.
  const end = state !== "changed" && line + (state === "undone" ? hunk.old_lines : hunk.new_lines);
  return [
    { lines: numbered("context", before, line - before.length) },
    { hunk, lines: own },
    { lines: numbered("context", after, end) },
  ].filter((piece) => piece.hunk ?? piece.lines.length > 0);
}

export function blocksOf(hunks: DiffHunk[]): Block[] {
  const blocks: Block[] = hunks.flatMap((hunk) =>
    hunk.note === null
      ? []
      : [{ hunks: [hunk], pieces: [{ hunk, lines: [{ kind: "note", text: hunk.note }] }] }],
  );
  const textual = hunks.filter(({ note }) => note === null);
  let block: Block | undefined;
  // The first line of the new text that is not yet laid out.
  let next = 1;
  textual.forEach((hunk, index) => {
    const start = startOf(hunk);
    const lead = linesOf(hunk.context_before);
    const before = lead.slice(Math.max(lead.length - (start - next), 0));
    if (!block || start - before.length > next) blocks.push((block = { hunks: [], pieces: [] }));
    const end = start + hunk.new_lines;
    const following = textual[index + 1];
    const room = following ? Math.max(startOf(following) - end, 0) : Infinity;
    const after = linesOf(hunk.context_after).slice(0, room);
    block.hunks.push(hunk);
    block.pieces.push(...piecesOf(hunk, before, after));
    next = end + after.length;
  });
  return blocks;
}
