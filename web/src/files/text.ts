// Converts between a file's text and the editor's, and finds the edits from one text to another.
import { presentableDiff } from "@codemirror/merge";
import { Text, type ChangeSpec } from "@codemirror/state";

/**
 * The editor holds CRLF as LF, and the daemon gives each line its own ending back on save.
 * It does so only for text without any CRLF, so a file with a CR before a CRLF is held as it is.
 */
export function fromDisk(content: string): Text {
  return toText(content.includes("\r\r\n") ? content : content.replaceAll("\r\n", "\n"));
}

export function toText(text: string): Text {
  return Text.of(text.split("\n"));
}

/** Small edits, so that cursors, folds and undo history outside them stay where they are. */
export function editsBetween(before: Text, after: Text): ChangeSpec[] {
  const limits = { scanLimit: 20_000, timeout: 200 };
  return presentableDiff(before.toString(), after.toString(), limits).map((change) => ({
    from: change.fromA,
    to: change.toA,
    insert: after.slice(change.fromB, change.toB),
  }));
}
