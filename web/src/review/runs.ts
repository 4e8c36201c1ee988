// How a run is named and described.
import type { Author, Run } from "@sidebench/client";

export const RUN_STATES: Record<Run["status"], string> = {
  running: "still running",
  cancelling: "ending",
  completed: "finished",
  failed: "failed",
  cancelled: "cancelled",
};

export function isLive({ status }: Run): boolean {
  return status === "running" || status === "cancelling";
}

export function authorOfRun({ id, title }: Run): Author {
  return { kind: "run", name: title, run_id: id, invocation_id: null, candidates: [] };
}
