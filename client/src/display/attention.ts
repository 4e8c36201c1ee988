// How attention items and their dispositions are named, and what each disposition needs.
import type { AttentionItem } from "../index";
import { count, dayAndTime } from "./words";

export type State = AttentionItem["state"];
export type Disposition = Exclude<State, "open">;

const KINDS: Record<string, string> = {
  permission: "Permission",
  question: "Question",
  conflict: "Conflict",
  dropped_lines: "Dropped lines",
  destroyed: "Destroyed files",
  stash_taken: "Stash taken",
  left_worktree: "Left its worktree",
  files_skipped: "Files skipped",
  joined: "Joined lines",
  history_trimmed: "History trimmed",
  failed: "Failed",
  stuck: "Stuck",
  schedule_failing: "Failing schedule",
  canvas_prompt: "Canvas prompt",
  notify_failed: "Failed notification",
};

/** Names an item's kind. An unknown kind, from a later release, is shown by its id. */
export function kindLabel(kind: string): string {
  return KINDS[kind] ?? kind.replaceAll("_", " ");
}

/** The daemon lists at most this many files of an item. The item's title has the full count. */
const MAX_PATHS = 100;

export function filesHeading({ paths }: Pick<AttentionItem, "paths">): string {
  const files = count(paths.length, "file");
  return paths.length < MAX_PATHS ? files : `The first ${files}`;
}

export const ABOUT_DESTROYED =
  "A run deleted files that git does not have, or replaced secret ones. Restoring brings back " +
  "those that are kept, and leaves the run's other work.";

export const ABOUT_JOINED =
  "The file was written from an older copy, right next to a newer edit. Sidebench kept " +
  "both changes. Check that they work together, then resolve this.";

export const ABOUT_LEFT_WORKTREE =
  "This run was meant to change only its copy, but wrote into the workspace itself. Taking that " +
  "back leaves its worktree, and everyone else's work, as they are.";

export const ABOUT_STASH_TAKEN =
  "A worktree shares git's stash with the workspace, and this run took an entry off it. Putting " +
  "the entry back changes no file.";

export const TAKE_BACK_TITLE = "Take back what the run wrote in the workspace";

export function stashSummary({ message }: NonNullable<AttentionItem["stash"]>): string {
  return `“${message}” is back on the stash.`;
}

export const ABOUT_SKIPPED =
  "Sidebench was stopped in the middle of this, and has since done the rest. These files had " +
  "changed by then, or could not be written. Undo or apply the work again to see what is left.";

export const ABOUT_TRIMMED =
  "Sidebench ran out of room for history, so some earlier versions can no longer be shown or " +
  "brought back. The files as they are now are untouched. To keep more from now on, raise " +
  "journal_max_bytes or kept_max_bytes in config.toml, or free some of the disk.";

export const ABOUT_NOTIFY_FAILED =
  "The notify_command in config.toml failed, so it may not have told you of a run. No run waited " +
  "for it. This item goes away when the command next works.";

export const DISPOSITIONS: Record<Disposition, string> = {
  acknowledged: "Acknowledged",
  resolved: "Resolved",
  snoozed: "Snoozed",
  expected: "Expected",
};

export const EFFECTS: Record<Disposition, string> = {
  acknowledged: "It stays in the list, and is not counted.",
  resolved: "It is hidden.",
  snoozed: "It is hidden, and comes back at the time given.",
  expected: "It is hidden until the time given. It needs a note.",
};

export function stateLabel({ state, until }: Pick<AttentionItem, "state" | "until">): string {
  if (state === "open") return "Open";
  return until ? `${DISPOSITIONS[state]} until ${dayAndTime(until)}` : DISPOSITIONS[state];
}

export function needsTime(state: Disposition): boolean {
  return state === "snoozed" || state === "expected";
}

/** Says what the user must still enter, if anything. `until` is the value of a date input. */
export function missingInput(state: Disposition, note: string, until: string, now = new Date()) {
  if (needsTime(state) && !(new Date(until) > now)) return "Choose a time in the future.";
  return state === "expected" && note.trim() === "" ? "Say why it is expected." : null;
}

/** Formats a time as the value of a date input: local time, to the minute. */
export function dateInputValue(time: Date): string {
  const shifted = new Date(time.getTime() - time.getTimezoneOffset() * 60_000);
  return shifted.toISOString().slice(0, 16);
}

export function laterTimes(now = new Date()) {
  const morning = (days: number) =>
    dateInputValue(new Date(now.getFullYear(), now.getMonth(), now.getDate() + days, 9));
  return {
    "In an hour": dateInputValue(new Date(now.getTime() + 3_600_000)),
    Tomorrow: morning(1),
    "In a week": morning(7),
  };
}
