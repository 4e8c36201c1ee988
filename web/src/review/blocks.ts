// Lays a file's hunks out as blocks: hunks that touch or share context, with that context once.
import type { DiffHunk } from "@sidebench/client";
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

/** Where a hunk begins on each side. A unified diff numbers an empty side by the line before it. */
export function startsOf({ old_start, old_lines, new_start, new_lines }: DiffHunk) {
  return {
    oldLine: old_lines === 0 ? old_start + 1 : old_start,
    newLine: new_lines === 0 ? new_start + 1 : new_start,
  };
}

function context(texts: string[], oldLine: number, newLine: number): Piece[] {
  const lines = texts.map((text, at): PatchLine => {
    return { kind: "context", text, oldLine: oldLine + at, newLine: newLine + at };
  });
  return lines.length > 0 ? [{ lines }] : [];
}

function ownLines({ removed_text, added_text, old_start, new_start }: DiffHunk): PatchLine[] {
  return [
    ...linesOf(removed_text).map((text, at): PatchLine => ({
      kind: "removed",
      text,
      oldLine: old_start + at,
    })),
    ...linesOf(added_text).map((text, at): PatchLine => ({
      kind: "added",
      text,
      newLine: new_start + at,
    })),
  ];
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
    const { oldLine, newLine } = startsOf(hunk);
    const lead = linesOf(hunk.context_before);
    const before = lead.slice(Math.max(lead.length - (newLine - next), 0));
    if (!block || newLine - before.length > next) blocks.push((block = { hunks: [], pieces: [] }));
    const end = newLine + hunk.new_lines;
    const following = textual[index + 1];
    const room = following ? Math.max(startsOf(following).newLine - end, 0) : Infinity;
    const after = linesOf(hunk.context_after).slice(0, room);
    block.hunks.push(hunk);
    block.pieces.push(
      ...context(before, oldLine - before.length, newLine - before.length),
      { hunk, lines: ownLines(hunk) },
      ...context(after, oldLine + hunk.old_lines, end),
    );
    next = end + after.length;
  });
  return blocks;
}
