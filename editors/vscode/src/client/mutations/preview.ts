// The parts of a dry run's dialog that undoing and applying share.
import { count } from "@sidebench/client/display/words";

const MAX_FILES = 10;

/** Lists files, one to a line, up to the number that fits in a dialog. */
export function listed(files: string[]): string {
  const more = files.length - MAX_FILES;
  const rest = more > 0 ? [`and ${count(more, "more file")}`] : [];
  return [...files.slice(0, MAX_FILES), ...rest].join("\n");
}

export function unsavedWarning(changing: string[], unsaved: string[]): string[] {
  const edited = changing.filter((path) => unsaved.includes(path)).join(", ");
  return edited
    ? [
        `You have unsaved edits in ${edited}. Save them first, or that editor will not show this change.`,
      ]
    : [];
}
