// Maps the journal's blame of a saved file onto the text in the editor, including unsaved edits.
import type { BlameRange } from "@sidebench/client";
import { diffArrays } from "diff";
import type { Blamed } from "../daemon/journal";

/** Neighbouring lines of one change, counted from 0 in the editor's text. */
export interface BlamedSpan {
  first: number;
  last: number;
  blame: BlameRange;
}

/** Beyond this many changed lines, comparing would hold up the editor's other extensions. */
const MAX_EDITS = 1_000;
/** Spans of one run that are this close share a CodeLens, if they have the same basis. */
const NEAR_LINES = 5;

function linesOf(text: string): string[] {
  return text.split(/\r?\n/);
}

/**
 * Maps blame onto the edited text. A line that was edited since the save is the user's, so it is in
 * no span.
 */
export function blamedSpansOf({ text, ranges }: Blamed, edited: string): BlamedSpan[] {
  const saved = linesOf(text);
  const blames = new Array<BlameRange | undefined>(saved.length).fill(undefined);
  for (const range of ranges) blames.fill(range, range.start - 1, range.start - 1 + range.lines);

  const spans: BlamedSpan[] = [];
  let savedAt = 0;
  let line = 0;
  const parts = diffArrays(saved, linesOf(edited), { maxEditLength: MAX_EDITS }) ?? [];
  for (const { added, removed, count } of parts) {
    for (let offset = 0; offset < count && !added && !removed; offset++) {
      const blame = blames[savedAt + offset];
      const at = line + offset;
      const previous = spans.at(-1);
      if (previous && previous.blame === blame && previous.last === at - 1) previous.last = at;
      else if (blame) spans.push({ first: at, last: at, blame });
    }
    if (!added) savedAt += count;
    if (!removed) line += count;
  }
  return spans;
}

/** Where a line of the edited text is in the saved one, counted from 0. Undefined if it is not. */
export function savedLineOf(saved: string, edited: string, line: number): number | undefined {
  let savedAt = 0;
  let editedAt = 0;
  const parts = diffArrays(linesOf(saved), linesOf(edited), { maxEditLength: MAX_EDITS }) ?? [];
  for (const { added, removed, count } of parts) {
    if (!removed && line < editedAt + count) return added ? undefined : savedAt + line - editedAt;
    if (!added) savedAt += count;
    if (!removed) editedAt += count;
  }
  return undefined;
}

/** The spans that get a CodeLens. */
export function spansWithCodeLens(spans: BlamedSpan[]): BlamedSpan[] {
  return spans.filter(({ first, blame }, at) => {
    const previous = spans[at - 1];
    const run = blame.author?.run_id;
    if (!run || previous?.blame.author?.run_id !== run) return true;
    return previous.blame.basis !== blame.basis || first - previous.last > NEAR_LINES;
  });
}
