// The notes, such as "inferred", that follow the description of a change.
import type { Change } from "@sidebench/client";
import { gitNote } from "@sidebench/client/display/head-moves";

/** Returns a space and the notes in brackets, or "" if there are none. */
export function notesOn(change: Change): string {
  const notes = [gitNote(change), change.certainty === "inferred" && "inferred"].filter(Boolean);
  return notes.length > 0 ? ` (${notes.join(", ")})` : "";
}
