// Gives each author in the timeline a lane.
import type { Author } from "@sidebench/client";
import { isGit } from "@sidebench/client/display/head-moves";

export interface Lane {
  /** As in the author's newest row. */
  author: Author;
  /** The rows that the lane runs between. */
  first: number;
  last: number;
}

/** Runs of one name share a lane, as they share a colour. */
export function laneKey(author: Author): string {
  if (isGit(author)) return "git";
  return author.kind === "run" ? `run:${author.name}` : author.kind;
}

/** The person comes first, and the others by name, so that new rows do not shuffle the lanes. */
export function lanesOf(authors: Author[]): Lane[] {
  const lanes = new Map<string, Lane>();
  authors.forEach((author, row) => {
    const key = laneKey(author);
    lanes.set(key, { author, first: row, ...lanes.get(key), last: row });
  });
  const rank = ({ author }: Lane) => (author.kind === "person" ? 0 : author.kind === "run" ? 1 : 2);
  return [...lanes.values()].sort(
    (a, b) => rank(a) - rank(b) || laneKey(a.author).localeCompare(laneKey(b.author)),
  );
}
