// Turns the texts of a hunk into the lines of a review.
import type { PatchLine } from "@sidebench/components";

export function linesOf(text: string): string[] {
  return text === "" ? [] : text.replace(/\r?\n$/, "").split(/\r?\n/);
}

/** Lines carry the numbers that they have on disk now, from `first`, or none if they are not there. */
export function numbered(
  kind: PatchLine["kind"],
  texts: string[],
  first: number | false,
): PatchLine[] {
  return texts.map((text, at) => ({
    kind,
    text,
    newLine: first === false ? undefined : first + at,
  }));
}
