// Reads whether runs are committed or undone. That asks git, so it is kept apart from the runs.
import type { Client } from "./client";
import type { DaemonEvent, RequestOf, Run, WorkState } from "./wire";

/** The least time between two reads of anything that compares all the work with HEAD. */
export const WORK_PAUSE_MS = 1_000;
const PAGE = 50;

export type WorkStates = Record<Run["id"], WorkState | null | undefined>;

/** Reads from the newest run back to the time `since`. Without `root`, it reads every workspace. */
export async function readWorkStates(
  client: Client,
  { root, since }: { root?: string; since: number },
  signal?: AbortSignal,
): Promise<WorkStates> {
  const states: WorkStates = {};
  let before: string | null = null;
  do {
    const request: RequestOf<"runs::list"> = { root, before, limit: PAGE, work: true };
    const { runs, next } = await client.call("runs::list", request, signal);
    for (const { id, work } of runs) states[id] = work;
    before = oldestStart(runs) > since ? next : null;
  } while (before !== null);
  return states;
}

export function oldestStart(runs: Run[]): number {
  return runs.reduce((oldest, run) => Math.min(oldest, Date.parse(run.created_at)), Infinity);
}

/** Whether the event can change what is committed or undone. A run at work says much that cannot. */
export function affectsWork({ type, data }: DaemonEvent): boolean {
  if (type === "runs::updated") return data.ended_at !== null;
  return ["reset", "editor::changed", "journal::updated", "editor::git::updated"].includes(type);
}
