// Why the journal has no lines to show for a file.
import type { Change } from "../index";

const OMISSIONS: Record<NonNullable<Change["omitted"]>, string> = {
  binary: "This is a binary file, so it has no lines to show.",
  forgotten: "The journal was told to forget this content.",
  secret: "This file may hold secrets, so the journal does not store its content.",
  too_large: "This file is too large for the journal to store.",
  unavailable: "The earlier content of this file is not stored.",
};

export function whyNoLines(omitted: Change["omitted"]): string | null {
  return omitted ? OMISSIONS[omitted] : null;
}
