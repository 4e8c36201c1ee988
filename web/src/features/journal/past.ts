// Names the point just before an entry of the journal, and rewinds to it.
import type { Author, Change, ChangeGroup } from "@sidebench/client";
import { authorLabel } from "@sidebench/client/display/authors";
import { count, fullTime, readable } from "@sidebench/client/display/words";
import { baseName } from "../../shared/lib/paths";
import type { PastPoint } from "../../shared/tabs/tab-kinds";
import { showUndoPreview } from "../undo/actions";

function whose(author: Author, noun: string): string {
  return author.kind === "person" ? `your ${noun}` : `the ${noun} by ${authorLabel(author)}`;
}

function entryOf({ author, head_move, change_count, paths: [path] }: ChangeGroup): string {
  if (head_move) return `git's “${head_move.summary}”`;
  if (change_count > 1 || path === undefined) return whose(author, count(change_count, "change"));
  return whose(author, `change to ${readable(baseName(path))}`);
}

/** A group has the id of its first change. */
export function pointBeforeGroup(group: ChangeGroup): PastPoint {
  return { changeId: group.id, at: group.started_at, entry: entryOf(group) };
}

export function pointBeforeChange({ id, at, author }: Change, path: string): PastPoint {
  return { changeId: id, at, entry: whose(author, "change"), path };
}

export function pointLabel({ entry, at }: PastPoint): string {
  return `just before ${entry} (${fullTime(at)})`;
}

export function subjectOf({ path }: PastPoint): string {
  return path === undefined ? "the workspace" : readable(baseName(path));
}

export function rewindTo(point: PastPoint): void {
  showUndoPreview({
    verb: "Rewind",
    title: `Rewind ${subjectOf(point)} to ${pointLabel(point)}`,
    whenNothing: "Nothing differs from how it was then.",
    beforeChangeId: point.changeId,
    paths: point.path === undefined ? undefined : [point.path],
  });
}
