// Why a change or a line is credited to its author.
import type { Basis, BlameRange } from "../index";

const BASES: Record<Basis, string | null> = {
  token: "Made through Sidebench, which recorded who asked for it.",
  traced: "Traced: its process was seen to write the file.",
  tool_call: "Credited by its tool call, which reported the edit.",
  editor: "Credited by the editor's report of the save.",
  timing: "Credited by timing: the change appeared while its command or tool was running.",
  assigned: "Assigned: someone corrected the credit.",
  none: null,
};

/** These bases can leave several possible authors, and then need other words. */
const AMBIGUOUS_BASES: Partial<Record<Basis, string>> = {
  traced: "Traced: more than one program wrote the file.",
  timing: "Credited by timing: the change appeared while each of them was at work.",
};

/** A sentence on how the author is known, or null if there is nothing to explain. */
export function whyCredited({ author, basis }: Pick<BlameRange, "author" | "basis">) {
  if (!author || !basis || author.kind === "sidebench") return null;
  // A newer daemon may send a basis that has no words here.
  if (!Object.hasOwn(BASES, basis)) return `Credited by ${basis.replaceAll("_", " ")}.`;
  if (author.kind === "ambiguous") return AMBIGUOUS_BASES[basis] ?? BASES[basis];
  return BASES[basis];
}
