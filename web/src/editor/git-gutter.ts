// Marks the lines that differ from HEAD, as they are typed.
import { Chunk } from "@codemirror/merge";
import { RangeSet, StateEffect, StateField, type Range, type Text } from "@codemirror/state";
import { gutter, GutterMarker, ViewPlugin } from "@codemirror/view";

/** The committed text to compare with, or null for a file that git does not have. */
export const setCommitted = StateEffect.define<Text | null>();

const LIMITS = { scanLimit: 20_000, timeout: 100 };
const MAX_CHARACTERS = 2_000_000;
/** Comparing waits for a pause in typing, so that it never delays a key. */
const PAUSE_MS = 150;

class Mark extends GutterMarker {
  constructor(override readonly elementClass: string) {
    super();
  }
}
const ADDED = new Mark("git-added");
const MODIFIED = new Mark("git-modified");
const DELETED = new Mark("git-deleted");

function marksOf(committed: Text, doc: Text): RangeSet<GutterMarker> {
  if (Math.max(committed.length, doc.length) > MAX_CHARACTERS) return RangeSet.of([]);
  const marks: Range<GutterMarker>[] = [];
  const startOf = (line: number) => doc.line(Math.min(line, doc.lines)).from;
  for (const chunk of Chunk.build(committed, doc, LIMITS)) {
    const before = linesOf(committed, chunk.fromA, chunk.toA);
    const after = linesOf(doc, chunk.fromB, chunk.toB);
    let first = doc.lineAt(Math.min(chunk.fromB, doc.length)).number;
    // A chunk is found by characters, so it can take in an unchanged line at either end.
    while (before.length > 0 && before[0] === after[0]) {
      before.shift();
      after.shift();
      first++;
    }
    while (before.length > 0 && before.at(-1) === after.at(-1)) {
      before.pop();
      after.pop();
    }
    if (after.length === 0 && before.length > 0) marks.push(DELETED.range(startOf(first)));
    const mark = before.length === 0 ? ADDED : MODIFIED;
    after.forEach((_, index) => marks.push(mark.range(startOf(first + index))));
  }
  return RangeSet.of(marks, true);
}

function linesOf(text: Text, from: number, to: number): string[] {
  return from === to ? [] : text.sliceString(from, to - 1).split("\n");
}

const comparison = StateField.define<{ committed: Text; marks: RangeSet<GutterMarker> } | null>({
  create: () => null,
  update(value, { effects, docChanged, newDoc, changes }) {
    const given = effects.findLast((effect) => effect.is(setCommitted));
    if (given?.is(setCommitted)) {
      return given.value && { committed: given.value, marks: marksOf(given.value, newDoc) };
    }
    return value && docChanged ? { ...value, marks: value.marks.map(changes) } : value;
  },
});

const compareAfterTyping = ViewPlugin.define((view) => {
  let timer: ReturnType<typeof setTimeout> | undefined;
  function compare() {
    const committed = view.state.field(comparison)?.committed;
    if (committed) view.dispatch({ effects: setCommitted.of(committed) });
  }
  return {
    update({ docChanged }) {
      if (!docChanged) return;
      clearTimeout(timer);
      timer = setTimeout(compare, PAUSE_MS);
    },
    destroy: () => clearTimeout(timer),
  };
});

export const gitGutter = [
  comparison,
  compareAfterTyping,
  gutter({
    class: "git-gutter",
    markers: (view) => view.state.field(comparison)?.marks ?? RangeSet.empty,
  }),
];
