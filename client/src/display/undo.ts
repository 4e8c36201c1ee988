// Says in plain words what an undo does to each file, and why it leaves something.
import type { UndoneFile, UndoReport } from "../index";
import { count } from "./words";

export type Verb = "Undo" | "Redo" | "Restore";

export const OUTCOMES: Record<UndoneFile["outcome"], string | null> = {
  reverted: null,
  partial: "Partly kept",
  kept: "Kept",
  unavailable: "Cannot be put back",
};

export const REASONS: Record<UndoneFile["reasons"][number], string> = {
  changed_since: "You or someone else changed the same lines or file later.",
  inferred: "The author was inferred from timing, so the change might be yours.",
  not_stored: "The journal does not hold the earlier content.",
  path_taken: "Another file now has this path.",
  not_writable: "The file cannot be written.",
};

const DONE: Record<Verb, string> = { Undo: "Undone", Redo: "Redone", Restore: "Restored" };

export function forecast({ files, complete }: UndoReport): string {
  const touched = files.filter(({ changed }) => changed).length;
  const left = files.filter(({ outcome }) => outcome !== "reverted").length;
  const changing = touched > 0 ? `${count(touched, "file")} will change` : "Nothing will change";
  return complete
    ? `${changing}, as shown. All other work stays.`
    : `${changing}. In ${count(left, "file")}, changes will stay for the reasons given.`;
}

export function summary(verb: Verb, { files, undo_id }: UndoReport): string {
  const name = (some: UndoneFile[]) =>
    some.length === 1 && some[0] ? some[0].path : count(some.length, "file");
  const touched = files.filter(({ changed }) => changed);
  const left = files.filter(({ outcome }) => outcome !== "reverted");
  const done = undo_id === null ? "Nothing changed." : `${DONE[verb]} in ${name(touched)}.`;
  return left.length > 0 ? `${done} Some changes stay in ${name(left)}.` : done;
}
