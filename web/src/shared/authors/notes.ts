// The remarks that follow what a change did, wherever it is named.
import type { Change } from "@sidebench/client";
import { gitNote } from "@sidebench/client/display/head-moves";

/** Empty, or a space and the remarks in brackets. */
export function notesOn(change: Change): string {
  const notes = [gitNote(change), change.certainty === "inferred" && "inferred"].filter(Boolean);
  return notes.length > 0 ? ` (${notes.join(", ")})` : "";
}
