// Turns the texts of a hunk into the lines of a review.
import type { PatchLine } from "@sidebench/components";

/** Numbers lines from `first`, as they are on disk now. With `false` they get no numbers. */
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
