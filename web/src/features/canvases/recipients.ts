// Who can be sent a canvas's prompt.
import type { Run } from "@sidebench/client";
import { canResume, nameOfRun, taskOfRun } from "@sidebench/client/display/runs";

/** The runs that take a prompt, each once, in the order given. */
export function runsAcceptingPrompts(runs: (Run | undefined)[]): Run[] {
  const resumable = runs.filter((run) => run !== undefined).filter(canResume);
  return [...new Map(resumable.map((run) => [run.id, run])).values()];
}

export function runLabel(run: Run): string {
  return [nameOfRun(run), taskOfRun(run)].filter(Boolean).join(": ");
}
