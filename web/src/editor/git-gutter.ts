// Marks the lines that differ from HEAD, as they are typed.
import { Chunk } from "@codemirror/merge";
import { RangeSet, StateEffect, StateField, type Range, type Text } from "@codemirror/state";
import { gutter, GutterMarker } from "@codemirror/view";

/** The committed text to compare with, or null for a file that git does not have. */
export const setCommitted = StateEffect.define<Text | null>();

const LIMITS = { scanLimit: 5_000, timeout: 50 };

class Mark extends GutterMarker {
  constructor(override readonly elementClass: string) {
    super();
  }
}
const ADDED = new Mark("git-added");
const MODIFIED = new Mark("git-modified");
const DELETED = new Mark("git-deleted");

interface Comparison {
  committed: Text;
  chunks: readonly Chunk[];
  marks: RangeSet<GutterMarker>;
}

function compared(committed: Text, doc: Text, chunks: readonly Chunk[]): Comparison {
  const marks: Range<GutterMarker>[] = [];
  for (const chunk of chunks) {
    const before = linesOf(committed, chunk.fromA, chunk.toA);
    const after = linesOf(doc, chunk.fromB, chunk.toB);
    let first = doc.lineAt(Math.min(chunk.fromB, doc.length)).number;
    // A chunk is found by characters, so it can take in an unchanged line at either end.
    for (; before.length > 0 && before[0] === after[0]; first++)
      [before, after].forEach((s) => s.shift());
    while (before.length > 0 && before.at(-1) === after.at(-1))
      [before, after].forEach((s) => s.pop());

    const at = (line: number) => doc.line(Math.min(line, doc.lines)).from;
    if (after.length === 0 && before.length > 0) marks.push(DELETED.range(at(first)));
    const mark = before.length === 0 ? ADDED : MODIFIED;
    after.forEach((_, index) => marks.push(mark.range(at(first + index))));
  }
  return { committed, chunks, marks: RangeSet.of(marks, true) };
}

function linesOf(text: Text, from: number, to: number): string[] {
  return from === to ? [] : text.sliceString(from, to - 1).split("\n");
}

const comparison = StateField.define<Comparison | null>({
  create: () => null,
  update(value, { effects, docChanged, newDoc, changes }) {
    for (const effect of effects) {
      if (!effect.is(setCommitted)) continue;
      const committed = effect.value;
      return committed && compared(committed, newDoc, Chunk.build(committed, newDoc, LIMITS));
    }
    if (!value || !docChanged) return value;
    const { committed, chunks } = value;
    return compared(committed, newDoc, Chunk.updateB(chunks, committed, newDoc, changes, LIMITS));
  },
});

export const gitGutter = [
  comparison,
  gutter({
    class: "git-gutter",
    markers: (view) => view.state.field(comparison)?.marks ?? RangeSet.empty,
  }),
];
