// Undoing a run or a part of it, and restoring dropped lines or destroyed files. Each shows a dry run first.
import type { RequestOf, UndoReport } from "@sidebench/client";
import {
  affectedFiles,
  changesAnything,
  describeDryRun,
  hasReason,
  outcomeLabel,
  summary,
  undoChoices,
  whatComesBack,
  whyLeft,
  type AffectedFile,
  type UndoChoice,
  type Verb,
} from "@sidebench/client/display/undo";
import { sentence } from "@sidebench/client/display/words";
import type { Mutation, ReadBackResult } from "./mutate";
import { listed, unsavedWarning } from "./preview";
import { NothingToDo, type Choice } from "./ui";

interface Subject {
  root: string;
  title: string;
  labels: string[];
  /** The files under `root` that have unsaved edits in this window. */
  unsaved: string[];
  /** The workspace's unsaved files, if `root` is a worktree. */
  unsavedInWorkspace?: string[];
}

export interface Undoing extends Subject {
  verb: Extract<Verb, "Undo" | "Redo">;
  selection: Pick<RequestOf<"journal::undo">, "run_id" | "undo_id" | "paths" | "hunk_ids">;
  /** The run has not ended, so the undo must end it first. */
  live?: boolean;
}

export interface Restoring extends Subject {
  changeId: number;
}

type UndoFlags = Pick<RequestOf<"journal::undo">, "include_inferred" | "partial" | "force">;

const INFERRED = "This includes changes that were credited by their timing, and may be yours.";

function fateOf(file: AffectedFile): string {
  if (file.deleted) return " will be deleted";
  if (file.moved_to !== null) return ` will move to ${file.moved_to}`;
  const comesBack = whatComesBack(file);
  return comesBack ? ` ${comesBack}` : "";
}

function describe(file: AffectedFile): string {
  const name = file.applied ? `${file.path} in the workspace` : file.path;
  const outcome = outcomeLabel(file);
  return `${name}${fateOf(file)}${outcome ? `: ${outcome}. ${whyLeft(file)}` : ""}`;
}

function preview(verb: Verb, report: UndoReport, subject: Subject, forced?: boolean): string[] {
  const files = affectedFiles(report);
  const changing = files.filter(({ changed }) => changed);
  const own = changing.filter(({ applied }) => !applied).map(({ path }) => path);
  const applied = changing.filter(({ applied }) => applied).map(({ path }) => path);
  return [
    describeDryRun(verb, report, forced),
    listed(files.map(describe)),
    ...report.warnings.map(sentence),
    ...unsavedWarning(own, subject.unsaved),
    ...unsavedWarning(applied, subject.unsavedInWorkspace ?? []),
  ].filter(Boolean);
}

function nothingToDo(verb: Verb, report: UndoReport): NothingToDo {
  const kept = affectedFiles(report).slice(0, 3);
  const what = `There is nothing ${kept.length > 0 ? "that Sidebench can" : "left to"}`;
  return new NothingToDo([`${what} ${verb.toLowerCase()}.`, ...kept.map(describe)].join(" "));
}

/**
 * Checks an undo. `again` repeats it as a dry run, and any file that would still change was not
 * undone.
 */
function checkUndo(verb: Verb, reply: UndoReport, again: UndoReport): ReadBackResult {
  if (reply.held_back) {
    return { failed: "wrote nothing, since the work was changed meanwhile. Start again to choose" };
  }
  const left = affectedFiles(again).find(({ changed }) => changed);
  if (left) return { failed: `${left.path} is as it was` };
  return reply.undo_id === null ? { failed: "no file changed" } : { done: summary(verb, reply) };
}

/** Puts a label in title case, as VS Code's dialog buttons are. */
function buttonLabel(label: string): string {
  return label.replace(/\b(?!the\b|of\b)[a-z]/g, (letter) => letter.toUpperCase());
}

/**
 * The buttons of one preview. `partial` and `force` only lead to a preview of their own, because
 * Enter presses a dialog's first button, and that must not choose for the user.
 */
function buttonsOf({ verb, live }: Undoing, report: UndoReport, flags: UndoFlags) {
  const buttons: Choice<UndoFlags | "confirmed">[] = [];
  if (!report.held_back && changesAnything(report)) {
    buttons.push({ label: live ? "End the Run and Undo" : verb, value: "confirmed" });
  }
  for (const { flag, label } of undoChoices(verb, report)) {
    buttons.push({ label: `${buttonLabel(label)}…`, value: { ...flags, [flag]: true } });
  }
  // Including inferred changes drops an earlier choice, because they can raise new questions.
  if (!flags.include_inferred && hasReason(report, "inferred")) {
    buttons.push({ label: "Include the Inferred Changes…", value: { include_inferred: true } });
  }
  return buttons;
}

export const undo: Mutation<"journal::undo", Undoing> = {
  operation: "journal::undo",
  title: ({ title }) => title,
  labels: ({ labels }) => labels,
  async ask(subject, prompt, client) {
    const { root, verb, selection, live } = subject;
    let flags: UndoFlags = {};
    let offered: UndoChoice[] = [];
    for (;;) {
      const request = { root, ...selection, cancel: live, ...flags };
      const report = await client.call("journal::undo", { ...request, dry_run: true });
      const buttons = buttonsOf(subject, report, flags);
      if (buttons.length === 0) throw nothingToDo(verb, report);

      const details = preview(verb, report, subject, flags.force);
      if (flags.include_inferred) details.unshift(INFERRED);
      for (const { flag, consequence } of offered) if (flags[flag]) details.push(consequence);
      offered = undoChoices(verb, report);
      for (const { label, consequence } of offered) details.push(`${label}: ${consequence}`);
      if (live) details.push("It is still running. Undoing its work ends it first.");

      const answer = await prompt.confirm(details, buttons);
      if (answer === "confirmed") return request;
      flags = answer;
    }
  },
  readBack: async ({ verb }, { request, reply }, client) =>
    checkUndo(verb, reply, await client.call("journal::undo", { ...request, dry_run: true })),
};

export const restore: Mutation<"journal::restore", Restoring> = {
  operation: "journal::restore",
  title: ({ title }) => title,
  labels: ({ labels }) => labels,
  async ask(subject, prompt, client) {
    const value = { root: subject.root, change_id: subject.changeId };
    const report = await client.call("journal::restore", { ...value, dry_run: true });
    if (!changesAnything(report)) throw nothingToDo("Restore", report);
    return prompt.confirm(preview("Restore", report, subject), [{ label: "Restore", value }]);
  },
  readBack: async (_, { request, reply }, client) =>
    checkUndo(
      "Restore",
      reply,
      await client.call("journal::restore", { ...request, dry_run: true }),
    ),
};

/**
 * Restores the files of a `destroyed` or `left_worktree` item. It is read back from the queue,
 * because the change stands for those files only while the item is there.
 */
export const restoreFiles: Mutation<"journal::restore", Restoring & { itemId: string }> = {
  ...restore,
  async readBack({ itemId }, { reply }, client) {
    if (reply.undo_id === null) return { failed: "no file changed" };
    const { items } = await client.call("attention::list", { all: true });
    const missing = items.find(({ id }) => id === itemId)?.paths ?? [];
    const left = reply.files.find(({ path, changed }) => changed && missing.includes(path));
    return left ? { failed: `${left.path} is not back` } : { done: summary("Restore", reply) };
  },
};
