// Says in plain words what an undo does to each file, why it leaves something, and what it asks.
import type { Change, UndoneFile, UndoReport } from "../index";
import { sizeLabel, whyNotKept } from "./kept";
import { count, readable, sentence } from "./words";

export type Verb = "Undo" | "Redo" | "Restore" | "Rewind";
export type Reason = UndoneFile["reasons"][number];

/**
 * A file in an undo's report. `applied` marks the workspace's copy, when the undo started in a
 * worktree.
 */
export type AffectedFile = UndoneFile & { applied: boolean };

/** An answer to an undo that was held back. `flag` is the request's field. */
export interface UndoChoice {
  flag: "partial" | "force";
  label: string;
  consequence: string;
}

const OUTCOMES: Record<UndoneFile["outcome"], string | null> = {
  reverted: null,
  partial: "Partly kept",
  kept: "Kept",
  unavailable: "Cannot be put back",
};

const REASONS: Record<Reason, string> = {
  changed_since: "You or someone else changed the same lines or file later.",
  elsewhere: "The work is not in this file now.",
  inferred: "The author was inferred from timing, so the change might be yours.",
  in_use: "A program has the file open. Stop that program, and try again.",
  not_stored: "The journal does not hold the earlier content.",
  path_taken: "Another file now has this path.",
  not_writable: "The file cannot be written.",
};

const DONE: Record<Verb, string> = {
  Undo: "Undone",
  Redo: "Redone",
  Restore: "Restored",
  Rewind: "Rewound",
};

function isLeft({ outcome }: UndoneFile): boolean {
  return outcome !== "reverted";
}

function isChanged({ changed }: UndoneFile): boolean {
  return changed;
}

/**
 * The files that change or keep a hunk. Those that keep one come first, since the user does not
 * expect them.
 */
export function affectedFiles({ files, workspace_files }: UndoReport): AffectedFile[] {
  const all = [
    ...files.map((file) => ({ ...file, applied: false })),
    ...workspace_files.map((file) => ({ ...file, applied: true })),
  ];
  return [...all.filter(isLeft), ...all.filter((file) => !isLeft(file) && file.changed)];
}

export function changesAnything(report: UndoReport): boolean {
  return affectedFiles(report).some(isChanged);
}

export function hasReason(report: UndoReport, reason: Reason): boolean {
  return affectedFiles(report).some(({ reasons }) => reasons.includes(reason));
}

/** Names what happens to a file. Null if it is wholly reverted. */
export function outcomeLabel({ outcome, reasons, kept }: UndoneFile): string | null {
  // For a kept file, "Kept" would be read as saying that Sidebench has a copy.
  if (outcome === "kept" && (kept || reasons.includes("in_use"))) return "Left as it is";
  const isAway = outcome === "kept" && reasons.length === 1 && reasons[0] === "elsewhere";
  return isAway ? "Not here" : OUTCOMES[outcome];
}

/** Why the file is not wholly reverted. Later releases add reasons. */
export function whyLeft({ reasons, elsewhere, kept }: UndoneFile): string {
  const known: Partial<Record<string, string>> = { ...REASONS };
  if (elsewhere !== null) known.elsewhere = `The work is in ${elsewhere}.`;
  if (kept) {
    known.not_stored = `That needs a copy of ${sizeLabel(kept.size)}, which is not kept: ${whyNotKept(kept.state)}.`;
  }
  return reasons.map((reason) => known[reason] ?? `Reason: ${reason}.`).join(" ");
}

/** Says what a kept file gets in place of a patch. Null for other files, and if none comes back. */
export function whatComesBack({ kept, changed, deleted }: UndoneFile): string | null {
  const comesBack = kept?.state === "kept" && changed && !deleted;
  return comesBack ? `comes back from its kept copy (${sizeLabel(kept.size)})` : null;
}

/** The choices that would make a difference. Empty unless the undo is held back. */
export function undoChoices(verb: Verb, report: UndoReport): UndoChoice[] {
  if (!report.held_back) return [];
  const choices: UndoChoice[] = [];
  if (changesAnything(report)) {
    choices.push({
      flag: "partial",
      label: `${verb} only the rest`,
      consequence: "The part that stays may not work without the rest.",
    });
  }
  if (hasReason(report, "changed_since")) {
    choices.push({
      flag: "force",
      label: `${verb} ${reachOfForce(report)}`,
      consequence: "The later changes to those lines are lost, even yours.",
    });
  }
  return choices;
}

function reachOfForce(report: UndoReport): string {
  if (hasReason(report, "elsewhere")) return "all that is here";
  return hasReason(report, "in_use") ? "all that is not in use" : "all of it";
}

/** Describes what an undo would do. */
export function describeDryRun(verb: Verb, report: UndoReport, forced = false): string {
  if (report.held_back) return whyHeldBack(verb, report);
  const files = affectedFiles(report);
  const touched = pathsOf(files.filter(isChanged)).length;
  const left = pathsOf(files.filter(isLeft)).length;
  const changing = touched > 0 ? `${count(touched, "file")} will change` : "Nothing will change";
  const sentences = [`${changing}.`];
  if (verb === "Rewind" && touched > 0) {
    sentences.push("Everyone's changes since then are taken back, yours too.");
  }
  if (left > 0) {
    sentences.push(`In ${count(left, "file")}, changes will stay for the reasons given.`);
  } else if (verb !== "Rewind") {
    sentences.push(`${forced ? "All work outside these hunks" : "All other work"} stays.`);
  }
  return sentences.join(" ");
}

function whyHeldBack(verb: Verb, report: UndoReport): string {
  if (undoChoices(verb, report).length === 0) {
    return hasReason(report, "elsewhere")
      ? `This work is not here now. To ${verb.toLowerCase()} it, bring it back first.`
      : `This work is in use. To ${verb.toLowerCase()} it, stop the program that has it open.`;
  }
  const obstacles = [];
  if (hasReason(report, "changed_since")) obstacles.push("was changed later");
  if (hasReason(report, "elsewhere")) obstacles.push("is not here now");
  if (hasReason(report, "in_use")) obstacles.push("is in a file that a program has open");
  const rest = changesAnything(report) ? " The preview is of the rest." : "";
  return `Some of this work ${obstacles.join(", and some ")}.${rest} Nothing changes until you choose.`;
}

/** Describes what an undo did. */
export function summary(verb: Verb, report: UndoReport): string {
  const files = affectedFiles(report);
  const sentences = [];
  if (report.undo_id === null) {
    sentences.push("Nothing changed.");
  } else {
    const changed = files.filter(isChanged);
    const reach = changed.some(({ applied }) => applied)
      ? ", in the worktree and the workspace"
      : "";
    sentences.push(`${DONE[verb]} in ${nameOf(changed)}${reach}.`);
  }
  const left = files.filter((file) => isLeft(file) && file.outcome !== "unavailable");
  if (left.length > 0) sentences.push(`Some changes stay in ${nameOf(left)}.`);
  const lost = files.filter(({ outcome }) => outcome === "unavailable");
  if (lost.length > 0) sentences.push(`Could not put back ${nameOf(lost)}.`);
  const unstaged = files.filter(({ unstaged }) => unstaged);
  if (unstaged.length > 0) sentences.push(`Unstaged ${nameOf(unstaged)} in git.`);
  return [...sentences, ...report.warnings.map(sentence)].join(" ");
}

function pathsOf(files: UndoneFile[]): string[] {
  return [...new Set(files.map(({ path }) => path))];
}

function nameOf(files: UndoneFile[]): string {
  const paths = pathsOf(files);
  return paths.length === 1 && paths[0] ? readable(paths[0]) : count(paths.length, "file");
}

type Caused = Pick<Change, "cause" | "is_redo">;

/** The cause of a change or of a timeline's row, with a redo told from an undo. */
export function causeOf({ cause, is_redo }: Caused): Change["cause"] | "redo" {
  return cause === "undo" && is_redo ? "redo" : cause;
}

/** The name of the action that takes a change or a timeline's row back. */
export function reversalVerb(caused: Caused): "Undo" | "Redo" {
  return causeOf(caused) === "undo" ? "Redo" : "Undo";
}
