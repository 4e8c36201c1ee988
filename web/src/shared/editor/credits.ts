// Maps the journal's blame of a saved text onto the text being edited.
import type { Text } from "@codemirror/state";
import type { BlameRange } from "@sidebench/client";
import { changedLines } from "./changed-lines";

export interface Blame {
  text: Text;
  ranges: BlameRange[];
}

export type Credit = BlameRange | "unsaved";

/**
 * The credit of each line of `doc`, from its first. Empty if the texts are too large to compare.
 */
export function creditLines({ text, ranges }: Blame, doc: Text): (Credit | undefined)[] {
  const edits = changedLines(text, doc);
  if (!edits) return [];
  const saved = new Array<BlameRange | undefined>(text.lines).fill(undefined);
  for (const range of ranges) saved.fill(range, range.start - 1, range.start - 1 + range.lines);

  const credits: (Credit | undefined)[] = [];
  let next = 0;
  for (const { first, added, removed } of edits) {
    while (credits.length < first - 1) credits.push(saved[next++]);
    for (let line = 0; line < added; line++) credits.push("unsaved");
    next += removed;
  }
  while (credits.length < doc.lines) credits.push(saved[next++]);
  return credits.slice(0, doc.lines);
}

/** The number that a line of `doc` has in the saved text. Null if it is not saved as it is. */
export function savedLineOf(saved: Text, doc: Text, line: number): number | null {
  const edits = changedLines(saved, doc);
  if (!edits) return null;
  let shift = 0;
  for (const { first, added, removed } of edits) {
    if (line < first) break;
    if (line < first + added) return null;
    shift += removed - added;
  }
  return line + shift;
}
