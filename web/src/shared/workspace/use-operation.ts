// Hooks that read from the daemon through the cache.
import type { Run, WorkspaceOperationId, WorkspaceRequestOf } from "@sidebench/client";
import { keepPreviousData, skipToken, useQuery } from "@tanstack/react-query";
import { queries } from "../daemon/queries";
import { useWorkspace } from "./context";

interface Options {
  enabled?: boolean;
  /** Keep showing the last answer while the one to a new request is on its way. */
  keepPrevious?: boolean;
}

export function useOperation<Id extends WorkspaceOperationId>(
  id: Id,
  request: WorkspaceRequestOf<Id>,
  { enabled = true, keepPrevious = false }: Options = {},
) {
  const { api } = useWorkspace();
  return useQuery({
    queryKey: [id, request],
    queryFn: ({ signal }) => api.call(id, request, signal),
    enabled,
    placeholderData: keepPrevious ? keepPreviousData : undefined,
  });
}

export function useDaemonStatus() {
  const { api } = useWorkspace();
  return useQuery({
    queryKey: ["daemon::status"],
    queryFn: () => api.client.call("daemon::status", {}),
  });
}

/** The run as the page last showed it. */
export function cachedRun(id: string): Run | undefined {
  return queries.getQueryData(["runs::get", id]);
}

export function useRun(id: string | null | undefined) {
  const { api } = useWorkspace();
  return useQuery({
    queryKey: ["runs::get", id],
    queryFn: id ? ({ signal }) => api.client.call("runs::get", { run_id: id }, signal) : skipToken,
  });
}
