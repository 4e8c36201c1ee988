// Reads the journal's lists, newest first, a page at a time.
import type { WorkspaceRequestOf } from "@sidebench/client";
import { usePages } from "../../shared/daemon/use-pages";
import { useWorkspace } from "../../shared/workspace/context";

const limit = 100;

export type LogFilter = Pick<WorkspaceRequestOf<"journal::log">, "path" | "group_id">;

export function useLog(filter: LogFilter) {
  const { api } = useWorkspace();
  return usePages(["journal::log", filter], async (before, signal) => {
    const { changes, next } = await api.call("journal::log", { ...filter, before, limit }, signal);
    return { rows: changes, next };
  });
}

export function useTimeline() {
  const { api } = useWorkspace();
  return usePages(["journal::timeline"], async (before, signal) => {
    const { groups, next } = await api.call("journal::timeline", { before, limit }, signal);
    return { rows: groups, next };
  });
}
