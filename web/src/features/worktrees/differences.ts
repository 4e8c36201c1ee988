// The places where the two sides of a conflict differ.
import type { MergeRegion } from "@sidebench/client";
import { parsePatch } from "@sidebench/components";
import { lineOf, linesOf } from "../../shared/lib/clashes";

export interface Side {
  /** The text's line, or the line where it would be. */
  line: number;
  text: string;
}

export interface Difference {
  workspace: Side;
  run: Side;
  /** The lines before either changed them, where that is known. */
  base?: string;
}

/** Lists only the places that both sides changed. */
export function clashesIn(regions: MergeRegion[], workspace: string, run: string): Difference[] {
  const clashes: Difference[] = [];
  for (const [index, region] of regions.entries()) {
    if (region.kind !== "conflict") continue;
    const previous = regions[index - 1];
    const above = previous?.kind === "merged" ? (linesOf(previous.text).at(-1) ?? "") : "";
    clashes.push({
      base: region.base,
      workspace: locate(region.mine, above, workspace),
      run: locate(region.theirs, above, run),
    });
  }
  return clashes;
}

/** Finds `text` in `whole`. The line above it tells equal texts apart, and locates an empty one. */
function locate(text: string, above: string, whole: string): Side {
  const line = lineOf(above + text, whole) ?? 1;
  return { text, line: above === "" ? line : line + 1 };
}

/** Lists every place that differs. `patch` leads from the workspace's text to the run's. */
export function differencesIn(patch: string): Difference[] {
  const differences: Difference[] = [];
  let nextOld = 1;
  let nextNew = 1;
  let open: Difference | undefined;
  for (const { kind, text, oldLine, newLine } of parsePatch(patch)) {
    if (kind === "added" || kind === "removed") {
      if (!open) {
        open = { workspace: { line: nextOld, text: "" }, run: { line: nextNew, text: "" } };
        differences.push(open);
      }
      const side = kind === "added" ? open.run : open.workspace;
      if (side.text === "") side.line = newLine ?? oldLine ?? side.line;
      side.text += `${text}\n`;
    } else if (kind !== "note") {
      open = undefined;
    }
    if (oldLine !== undefined) nextOld = oldLine + 1;
    if (newLine !== undefined) nextNew = newLine + 1;
  }
  return differences;
}
