// Tells whether a run is changing the workspace's own files, which a rewind has to wait for.
import { isLive } from "@sidebench/client/display/runs";
import { useOperation } from "../../shared/workspace/use-operation";

export function useIsRunAtWork(enabled: boolean): boolean {
  const runs = useOperation("runs::list", {}, { enabled }).data?.runs ?? [];
  return enabled && runs.some((run) => isLive(run) && run.status !== "queued" && !run.worktree);
}
