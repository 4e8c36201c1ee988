// Reads the patch of a conflict as the places where its two sides differ.
import { parsePatch } from "../diff/patch";

export interface Side {
  /** Where the text stands, or would. */
  line: number;
  text: string;
}

export interface Difference {
  workspace: Side;
  run: Side;
}

/** `patch` leads from the workspace's text to the run's. */
export function differencesIn(patch: string): Difference[] {
  const differences: Difference[] = [];
  let [nextOld, nextNew] = [1, 1];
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
    } else if (kind !== "note") open = undefined;
    if (oldLine !== undefined) nextOld = oldLine + 1;
    if (newLine !== undefined) nextNew = newLine + 1;
  }
  return differences;
}
