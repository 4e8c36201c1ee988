// Keeps what the user has typed as the result of a clash, when its conflict ends without a save.
import { editsBetween, toText } from "../editor/text";
import { optionsFor } from "../lib/clashes";
import type { Conflict, OpenFile } from "./open-file";

interface WrittenResults {
  /** The merged text, with the user's side of each clash. */
  merged: string;
  /** Each typed result, and the range of `merged` that it replaces. */
  edits: { from: number; to: number; insert: string }[];
}

function writtenResults({ regions, choices }: Conflict): WrittenResults {
  const edits: WrittenResults["edits"] = [];
  let merged = "";
  for (const [index, region] of regions.entries()) {
    const from = merged.length;
    merged += region.kind === "merged" ? region.text : region.mine;
    const insert = choices[index];
    if (region.kind === "merged" || insert === undefined) continue;
    const isOffered = Object.values(optionsFor(region)).includes(insert);
    if (!isOffered) edits.push({ from, to: merged.length, insert });
  }
  return { merged, edits };
}

export function hasWrittenResults(conflict: Conflict): boolean {
  return writtenResults(conflict).edits.length > 0;
}

/** Puts each typed result in place of the user's side of its clash. Undo takes that back. */
export function keepWrittenResults(file: OpenFile, conflict: Conflict): void {
  const { merged, edits } = writtenResults(conflict);
  // The tab's text lacks the other side's changes that merged cleanly, so its positions differ.
  const toTab = editsBetween(toText(merged), file.text);
  const changes = edits.map(({ from, to, insert }) => ({
    from: toTab.mapPos(from, 1),
    to: Math.max(toTab.mapPos(from, 1), toTab.mapPos(to, -1)),
    insert: toText(insert),
  }));
  file.dispatch({ changes, userEvent: "resolve" });
}
