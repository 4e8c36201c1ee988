// The paragraphs that an apply's dialogs show.
import type { AppliedFile } from "@sidebench/client";
import { applyNotes } from "@sidebench/client/display/apply";
import { conflictReason, fileChoices, type Decision } from "@sidebench/client/display/settling";
import { count } from "@sidebench/client/display/words";
import { oneLine } from "../display/labels";

/** A dialog does not scroll, so it has room for only so many lines of patches. */
const MAX_PATCH_LINES = 24;

export function describeFile(file: AppliedFile, decision?: Decision): string {
  const { path, conflict, reason, added, removed } = file;
  if (conflict) {
    const keep = decision && "keep" in decision && decision.keep;
    const choice = fileChoices(file).find((each) => each.keep === keep);
    const notes = choice && keep !== "workspace" && !file.undoable ? " That cannot be undone." : "";
    return `${path}: ${choice?.consequence ?? conflictReason(reason)}${notes}`;
  }
  const lines = [added > 0 && `+${added}`, removed > 0 && `−${removed}`].filter(Boolean).join(" ");
  const facts = [lines, ...applyNotes(file)].filter(Boolean).join(", ");
  return facts ? `${path} (${facts})` : path;
}

/** What keeping both would do to each file whose changes only touch. Empty if there is none. */
export function joinedTexts(files: AppliedFile[]): string[] {
  const lines: string[] = [];
  for (const { path, joined_patch } of files) {
    if (joined_patch === null) continue;
    const start = joined_patch.search(/^@@/m);
    if (start < 0) {
      lines.push(`The lines of ${path} cannot be shown.`);
      continue;
    }
    lines.push(`Your ${path} with both changes:`);
    for (const line of joined_patch.slice(start).trimEnd().split(/\r?\n/).slice(1)) {
      lines.push(line.startsWith("@@") ? "⋯" : patchLine(line));
    }
  }
  const more = lines.length - MAX_PATCH_LINES;
  const rest = more > 0 ? [`and ${count(more, "more line")}, which the page shows`] : [];
  return lines.length > 0 ? [[...lines.slice(0, MAX_PATCH_LINES), ...rest].join("\n")] : [];
}

/** A dialog collapses ordinary spaces, so figure spaces keep the indentation. */
function patchLine(line: string): string {
  const text = line.slice(1);
  const indent = text.slice(0, text.length - text.trimStart().length).replaceAll("\t", "    ");
  const sign = line.charAt(0).replace("-", "−").replace(" ", "\u2007");
  return sign + "\u2007".repeat(indent.length + 1) + oneLine(text, 120);
}
