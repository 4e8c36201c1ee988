// Converts between a file's text and the editor's, and finds the edits from one text to another.
import { presentableDiff } from "@codemirror/merge";
import { ChangeSet, Text } from "@codemirror/state";

/**
 * Converts CRLF to LF for the editor. On save, the daemon restores each line's ending, but only if
 * the text has no CRLF. A file with CR CR LF would still have one, so it is left as it is.
 */
export function fromDisk(content: string): Text {
  return toText(content.includes("\r\r\n") ? content : content.replaceAll("\r\n", "\n"));
}

export function toText(text: string): Text {
  return Text.of(text.split("\n"));
}

/** Finds small edits, so that cursors, folds and undo history outside them stay where they are. */
export function editsBetween(before: Text, after: Text): ChangeSet {
  const limits = { scanLimit: 20_000, timeout: 200 };
  const edits = presentableDiff(before.toString(), after.toString(), limits).map((change) => ({
    from: change.fromA,
    to: change.toA,
    insert: after.slice(change.fromB, change.toB),
  }));
  return ChangeSet.of(edits, before.length);
}

/**
 * Where `position` belongs if `edits` rewrite the text on both sides of it, as a formatter does:
 * as many lines into the rewrite, at the same column. Undefined if it is not inside an edit.
 */
export function placeInRewrite(
  position: number,
  before: Text,
  after: Text,
  edits: ChangeSet,
): number | undefined {
  const line = before.lineAt(position);
  let place: number | undefined;
  edits.iterChangedRanges((fromA, toA, fromB, toB) => {
    if (position <= fromA || position >= toA) return;
    const linesIn = line.number - before.lineAt(fromA).number;
    const target = after.line(Math.min(after.lineAt(fromB).number + linesIn, after.lines));
    place = Math.max(fromB, Math.min(target.from + position - line.from, target.to, toB));
  });
  return place;
}
