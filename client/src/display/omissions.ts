// Why the journal has no lines to show for a file, and whether its earlier bytes are kept.
import type { Change } from "../index";
import { describeKept } from "./kept";
import { readable } from "./words";

type Omitted = NonNullable<Change["omitted"]>;

/** The kinds of file that never have a patch. */
const KINDS = {
  binary: "This is a binary file, so it has no lines to show.",
  folder: "This is an empty folder.",
  ignored: "Git ignores this file, so its lines are not shown.",
  repository: "This is a git repository.",
  secret: "This file may hold secrets, so its lines are never shown.",
  too_large: "This file is too large to show.",
};

/** The ways in which the journal lacks content. A kept file's state says more than these do. */
const GAPS: Record<Exclude<Omitted, keyof typeof KINDS>, string> = {
  forgotten: "The journal was told to forget this content.",
  trimmed: "This content was dropped to keep the history within journal_max_bytes.",
  unavailable: "The earlier content of this file is not stored.",
};

const ODD_NAME = "This file's name is not UTF-8, so its lines are not shown.";

/** Null if the file has lines, or if a later release gives a new reason. */
export function whyNoLines(file: Pick<Change, "path" | "omitted" | "kept">): string | null {
  const { path, omitted, kept } = file;
  const known: Partial<Record<string, string>> = { ...KINDS, ...(kept ? {} : GAPS) };
  if (readable(path) !== path) known.ignored = ODD_NAME;
  const sentences = [kept && describeKept(kept), omitted && known[omitted]];
  return sentences.filter(Boolean).join(" ") || null;
}
