// How a schedule, its policies and its firings are described.
import type { Firing, Schedule } from "@sidebench/client";
import { RUN_STATES } from "../runs/runs";
import { NO_TASK, type Task } from "../runs/task";
import { dueTime } from "./timing";

export const MISSED: Record<Schedule["missed"], string> = {
  skip: "Skip it",
  run_once: "Run once, late",
};

export const OVERLAP: Record<Schedule["overlap"], string> = {
  skip: "Skip it",
  allow: "Start another",
};

/** The next time, or why there is none. */
export function nextLabel({ enabled, next_fire_at: next, fired, max_runs: cap }: Schedule): string {
  if (cap !== null && fired >= cap) return "Reached its cap";
  if (!enabled) return "Disabled";
  return next === null ? "No time left" : dueTime(next);
}

export function outcomeLabel({ outcome, run_status }: Firing): string {
  if (outcome === "failed") return "could not start";
  if (outcome === "skipped") return "skipped";
  return run_status === null ? "started" : RUN_STATES[run_status];
}

export function taskOf(launch: Schedule["launch"]): Task {
  const { agent, playbook, prompt, args, permissions, timeout_s } = launch;
  return {
    ...NO_TASK,
    kind: playbook ? "playbook" : "agent",
    agent: agent ?? "",
    playbook: playbook ?? "",
    prompt: prompt ?? "",
    args: Object.fromEntries(Object.entries(args ?? {}).map(([name, v]) => [name, String(v)])),
    permissions: permissions ?? undefined,
    minutes: timeout_s ? String(Number((timeout_s / 60).toFixed(3))) : "",
  };
}
