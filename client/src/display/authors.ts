// How the author of a change is named.
import type { Author } from "../index";
import { isGit } from "./head-moves";

export function authorLabel(author: Author): string {
  const { kind, name, candidates } = author;
  if (isGit(author)) return "Git";
  if (kind === "person") return "You";
  if (kind === "sidebench") return "Sidebench";
  if (kind === "ambiguous") return candidates.map((run) => run.name).join(" or ") || name;
  return kind === "outside" ? "Another program" : name;
}

/** The authors of a file or hunk in a run's review. Empty if the run wrote it alone. */
export function authorsToName({ authors = [] }: { authors?: Author[] }, runId: string): Author[] {
  return authors.every(({ run_id }) => run_id === runId) ? [] : authors;
}

/** Whether the run has a part in a file or hunk of its review. Undoing the run leaves the others. */
export function isByRun({ authors }: { authors?: Author[] }, runId: string): boolean {
  return authors?.some(({ run_id }) => run_id === runId) ?? true;
}
