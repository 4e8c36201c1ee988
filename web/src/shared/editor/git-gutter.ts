// Marks the lines that differ from HEAD, as they are typed.
import { RangeSet, StateEffect, StateField, type Range, type Text } from "@codemirror/state";
import { gutter, GutterMarker } from "@codemirror/view";
import { afterTyping, changedLines } from "./changed-lines";

/** The committed text to compare with, or null for a file that git does not have. */
export const setCommitted = StateEffect.define<Text | null>();

class Mark extends GutterMarker {
  constructor(override readonly elementClass: string) {
    super();
  }
}
const ADDED = new Mark("git-added");
const MODIFIED = new Mark("git-modified");
const DELETED = new Mark("git-deleted");

function marksOf(committed: Text, doc: Text): RangeSet<GutterMarker> {
  const marks: Range<GutterMarker>[] = [];
  const startOf = (line: number) => doc.line(Math.min(line, doc.lines)).from;
  for (const { first, added, removed } of changedLines(committed, doc) ?? []) {
    if (added === 0 && removed > 0) marks.push(DELETED.range(startOf(first)));
    const mark = removed === 0 ? ADDED : MODIFIED;
    for (let line = first; line < first + added; line++) marks.push(mark.range(startOf(line)));
  }
  return RangeSet.of(marks, true);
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

const compareAfterTyping = afterTyping((view) => {
  const committed = view.state.field(comparison)?.committed;
  if (committed) view.dispatch({ effects: setCommitted.of(committed) });
});

export const gitGutter = [
  comparison,
  compareAfterTyping,
  gutter({
    class: "git-gutter",
    markers: (view) => view.state.field(comparison)?.marks ?? RangeSet.empty,
  }),
];
