// Finds the lines that differ between two texts, for the gutters.
import { Chunk } from "@codemirror/merge";
import type { Text } from "@codemirror/state";
import { ViewPlugin, type EditorView } from "@codemirror/view";

const LIMITS = { scanLimit: 20_000, timeout: 100 };
const MAX_CHARACTERS = 2_000_000;
/** Comparing waits for a pause in typing, so that it never delays a key. */
const PAUSE_MS = 150;

/** From line `first` of the newer text, `added` lines stand where `removed` lines were. */
export interface ChangedLines {
  first: number;
  added: number;
  removed: number;
}

/** The changed lines, in order. Null if a text is too large to compare. */
export function changedLines(older: Text, newer: Text): ChangedLines[] | null {
  if (Math.max(older.length, newer.length) > MAX_CHARACTERS) return null;
  return Chunk.build(older, newer, LIMITS).flatMap((chunk) => {
    const before = linesOf(older, chunk.fromA, chunk.toA);
    const after = linesOf(newer, chunk.fromB, chunk.toB);
    let first = newer.lineAt(Math.min(chunk.fromB, newer.length)).number;
    // Chunks are found by characters, so unchanged lines at either end are trimmed off.
    while (before.length > 0 && before[0] === after[0]) {
      before.shift();
      after.shift();
      first++;
    }
    while (before.length > 0 && before.at(-1) === after.at(-1)) {
      before.pop();
      after.pop();
    }
    if (before.length !== after.length) {
      return [{ first, added: after.length, removed: before.length }];
    }
    // A chunk can also span a short unchanged line, so its lines are compared one by one.
    return after.flatMap((line, at) =>
      line === before[at] ? [] : [{ first: first + at, added: 1, removed: 1 }],
    );
  });
}

function linesOf(text: Text, from: number, to: number): string[] {
  return from === to ? [] : text.sliceString(from, to - 1).split("\n");
}

export function afterTyping(compare: (view: EditorView) => void) {
  return ViewPlugin.define((view) => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    return {
      update({ docChanged }) {
        if (!docChanged) return;
        clearTimeout(timer);
        timer = setTimeout(() => compare(view), PAUSE_MS);
      },
      destroy: () => clearTimeout(timer),
    };
  });
}
