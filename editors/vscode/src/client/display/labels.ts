// Labels for runs, items and schedules. Rows and prompts both use them, so that they agree.
import { basename } from "node:path";
import type { AttentionItem, CanvasPrompt, DiffHunk, Run, Schedule } from "@sidebench/client";
import { kindLabel } from "@sidebench/client/display/attention";
import { nameOfRun, RUN_STATES, taskOfRun } from "@sidebench/client/display/runs";
import { escapeInvisible } from "@sidebench/client/display/terminal";
import { triggerLabel } from "@sidebench/client/display/timing";
import { dayAndTime, readable } from "@sidebench/client/display/words";

export type Invocation = Run["invocations"][number];

/**
 * Stops VS Code from reading `[a](command:b)` as a link and `$(a)` as an icon, by inserting a word
 * joiner.
 */
export function escapeMarkup(text: string): string {
  return escapeInvisible(readable(text)).replace(/([$\]])\(/g, "$1\u2060(");
}

export function oneLine(text: string, longest = 80): string {
  const characters = Array.from(
    text
      .trim()
      .slice(0, 4 * longest)
      .replace(/\s+/g, " "),
  );
  return characters.slice(0, longest).join("") + (characters.length > longest ? "…" : "");
}

export function lineCounts(hunks: DiffHunk[]): string {
  const total = (key: "added" | "removed") => hunks.reduce((sum, hunk) => sum + hunk[key], 0);
  const added = total("added");
  const removed = total("removed");
  return [added > 0 && `+${added}`, removed > 0 && `−${removed}`].filter(Boolean).join(" ");
}

export function runLabel(run: Run): string {
  return oneLine([nameOfRun(run), taskOfRun(run)].filter(Boolean).join(": "));
}

export function invocationLabel({ invocations }: Run, id: string): string {
  const at = invocations.findIndex((each) => each.id === id);
  const invocation = invocations[at];
  if (!invocation) return "Invocation: none";
  const { prompt, status } = invocation;
  const asked = prompt && invocations.length > 1 ? `: ${oneLine(prompt)}` : "";
  return `Invocation ${at + 1} of ${invocations.length}, ${RUN_STATES[status]}${asked}`;
}

/**
 * Identifies a run in a prompt. Two runs can have one title, so the time and workspace are given
 * too.
 */
export function runLabels(run: Run, invocationId = run.invocation_id): string[] {
  const started = `started ${dayAndTime(run.created_at)} in ${basename(run.root)}`;
  const executor = run.worktree ? `, executor ${run.executor}` : "";
  return [`${runLabel(run)} (${started}${executor})`, invocationLabel(run, invocationId)];
}

export function itemLabels(item: AttentionItem, run: Run | undefined): string[] {
  return [`${kindLabel(item.kind)}: ${oneLine(item.title, 200)}`, ...(run ? runLabels(run) : [])];
}

/**
 * The text that shows a canvas's prompt, and says where to send it from. The untrusted prompt comes
 * last.
 */
export function promptDocument(itemId: string, asked: CanvasPrompt | null | undefined): string {
  if (!asked) return "This prompt is no longer waiting.\n";
  return [
    `The canvas "${escapeInvisible(oneLine(asked.title))}" has a prompt for an agent.`,
    `Send it from the page (sidebench open), or with: sidebench canvas send ${itemId} RUN`,
    "To dismiss it, resolve it in the Attention view.",
    "",
    `${escapeInvisible(asked.prompt)}\n`,
  ].join("\n");
}

export function scheduleLabels({ name, trigger, launch, root }: Schedule): string[] {
  const task = [launch.playbook ?? launch.agent, launch.prompt].filter(Boolean).join(": ");
  return [`${oneLine(name)} (${triggerLabel(trigger)})`, `${oneLine(task)} in ${basename(root)}`];
}
