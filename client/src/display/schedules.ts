// How a schedule, its policies and its firings are described.
import type { Firing, Schedule } from "../index";
import { RUN_STATES } from "./runs";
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
