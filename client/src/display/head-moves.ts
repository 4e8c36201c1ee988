// How a move of git's HEAD, and the changes that it brought, are described.
import type { Author, Change, HeadMove } from "../index";
import { count } from "./words";

/**
 * Whether the author is git itself, which is credited with what a move of HEAD brought from
 * commits.
 */
export function isGit({ kind, name }: Author): boolean {
  return kind === "outside" && name === "git";
}

export function moveLabel({ summary, files }: HeadMove): string {
  return `${summary}, ${count(files, "file")}`;
}

/** Git's part in a change, if it had one. */
export function gitNote(change: Pick<Change, "author" | "cause" | "head_move">): string | null {
  const { author, cause, head_move: move } = change;
  if (move) return isGit(author) ? move.summary : `partly from ${move.summary}`;
  return cause === "git" && !isGit(author) ? "via git" : null;
}
