// Reads a unified diff of one file into numbered lines. A patch that was cut short is fine.

export interface PatchLine {
  kind: "hunk" | "context" | "added" | "removed" | "note";
  text: string;
  oldLine?: number;
  newLine?: number;
}

export function parsePatch(patch: string): PatchLine[] {
  const lines: PatchLine[] = [];
  let oldLine = 0;
  let newLine = 0;
  let inHunk = false;
  for (const raw of patch.split("\n")) {
    const hunk = /^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@/.exec(raw);
    const text = raw.slice(1).replace(/\r$/, "");
    if (hunk) {
      oldLine = Number(hunk[1]);
      newLine = Number(hunk[2]);
      inHunk = true;
      lines.push({ kind: "hunk", text: raw });
    } else if (!inHunk) {
      continue;
    } else if (raw.startsWith("+")) {
      lines.push({ kind: "added", text, newLine: newLine++ });
    } else if (raw.startsWith("-")) {
      lines.push({ kind: "removed", text, oldLine: oldLine++ });
    } else if (raw.startsWith(" ")) {
      lines.push({ kind: "context", text, oldLine: oldLine++, newLine: newLine++ });
    } else if (raw.startsWith("\\")) {
      lines.push({ kind: "note", text: text.trim() });
    } else {
      inHunk = false;
    }
  }
  return lines;
}
