// How a run is named and described.
import type { Abilities, Author, Run } from "../index";
import { count } from "./words";
import { awaitsApply, isDiscarded } from "./worktrees";

export const RUN_STATES: Record<Run["status"], string> = {
  queued: "queued",
  running: "running",
  waiting: "waiting for you",
  cancelling: "ending",
  completed: "finished",
  failed: "failed",
  cancelled: "cancelled",
  timed_out: "timed out",
  interrupted: "interrupted",
};

export const LIVE_STATES: Run["status"][] = ["queued", "running", "waiting", "cancelling"];

export function isLive({ status }: Pick<Run, "status">): boolean {
  return LIVE_STATES.includes(status);
}

export function hasFailed({ status }: Pick<Run, "status">): boolean {
  return ["failed", "timed_out", "interrupted"].includes(status);
}

/**
 * Whether the run takes another prompt: the daemon launched it, and its worktree is not discarded.
 */
export function canResume(run: Run): boolean {
  return run.executor !== null && run.kind !== "command" && !isDiscarded(run);
}

export function canBeSteered(
  { status }: Pick<Run, "status">,
  abilities: Abilities | null,
): boolean {
  return abilities?.steering === true && (status === "running" || status === "waiting");
}

/** Says why a run for which `canResume` is false takes no prompt. */
export function whyNoPrompt(run: Run): string {
  if (isDiscarded(run)) return "This run's worktree was discarded, so it takes no more prompts.";
  if (run.kind === "command") return "This run is a command, so it takes no prompts here.";
  if (run.kind === "proxied") {
    return "This conversation is in your editor's agent panel, so prompt and answer it there.";
  }
  return "This run was started elsewhere, so it takes its prompts there.";
}

export function cancelEffect({ kind }: Pick<Run, "kind">): string {
  if (kind === "attached" || kind === "connected") {
    return "Sidebench cannot end this program. It stops crediting it, and takes its access.";
  }
  return kind === "proxied"
    ? "The agent is told to stop. Its changes stay, and you can go on in your editor's agent panel."
    : "Its changes stay.";
}

export const STOP_BACKGROUND_EFFECT =
  "Ends the agent with all that it has running. Its changes stay, and a follow-up starts it again.";

export function backgroundLabel({ background }: Run): string | null {
  return background.length > 0 ? `${background.length} in the background` : null;
}

/** Whether some of the run's work is uncommitted, and none is left to apply. `work` must be set. */
export function canCommit({ work, root, review_root }: Run): boolean {
  return work === "uncommitted" && review_root === root;
}

/** The author name that the run's changes carry. */
export function nameOfRun({ agent, playbook, title }: Run): string {
  return playbook ?? agent ?? title;
}

/** What the run was asked to do, unless its title is only its name. */
export function taskOfRun(run: Run): string | null {
  return run.title === nameOfRun(run) ? null : run.title;
}

export function authorOfRun(run: Run): Author {
  return { kind: "run", name: nameOfRun(run), run_id: run.id, invocation_id: null, candidates: [] };
}

/** The step that a playbook is at, or stopped at. Null once all are done. */
export function progressOf({ steps }: Pick<Run, "steps">): string | null {
  const at = steps.findIndex(({ status }) => status !== "completed");
  return at < 0 ? null : `step ${at + 1} of ${steps.length}`;
}

/** Why a run that Sidebench started is not traced, and what follows from that. */
export function untracedNote({ attribution_note: why }: Run): string | null {
  const effect = "Its commands' changes are credited by timing, so an undo asks about them.";
  return why && `This run is not traced: ${why}. ${effect}`;
}

export function filesWritten({ files }: Run): number {
  return files.filter(({ access }) => access === "write").length;
}

/** Whether there is anything to review. Others, or git, may have changed a run's worktree. */
export function hasChanges(run: Run): boolean {
  return filesWritten(run) > 0 || awaitsApply(run);
}

/**
 * Counts the files that a run wrote. The count ends in "+" at the daemon's limit of 1,000 listed
 * files.
 */
export function filesLabel(run: Run): string {
  const written = filesWritten(run);
  return run.files.length < 1_000
    ? count(written, "file")
    : `${written.toLocaleString("en")}+ files`;
}

/** A verb for the run's review, with its files. A worktree's review may have more than the run's. */
export function reviewLabel(verb: string, run: Run): string {
  return filesWritten(run) > 0 && !run.worktree ? `${verb} ${filesLabel(run)}` : verb;
}

const compact = new Intl.NumberFormat("en", { notation: "compact" });

export function usageLabel(usage: Run["usage"]): string {
  if (!usage) return "";
  const { context_tokens: used, context_size: size, cost, currency } = usage;
  const parts = [
    used !== null && `${compact.format(used)}${size ? ` of ${compact.format(size)}` : ""} tokens`,
    cost !== null && `${cost.toFixed(cost > 0 && cost < 0.01 ? 4 : 2)} ${currency ?? ""}`.trim(),
  ];
  return parts.filter(Boolean).join(" · ");
}
