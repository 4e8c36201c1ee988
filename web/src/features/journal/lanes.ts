// Gives each author in the timeline a lane.
import type { Author } from "@sidebench/client";
import { isGit } from "@sidebench/client/display/head-moves";

export interface Lane {
  /** The author of the lane's newest row. */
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

/** The user comes first, and the others by name, so that new rows do not shuffle the lanes. */
export function lanesOf(authors: Author[]): Lane[] {
  const lanes = new Map<string, Lane>();
  for (const [row, author] of authors.entries()) {
    const key = laneKey(author);
    const lane = lanes.get(key);
    if (lane) lane.last = row;
    else lanes.set(key, { author, first: row, last: row });
  }
  return [...lanes.values()].sort(
    (a, b) => rank(a) - rank(b) || laneKey(a.author).localeCompare(laneKey(b.author)),
  );
}

function rank({ author }: Lane): number {
  if (author.kind === "person") return 0;
  return author.kind === "run" ? 1 : 2;
}
