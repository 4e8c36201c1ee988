// The query for the workspace's canvas extensions and their instances. Reading it starts none.
import type { CanvasInstance, WorkspaceClient } from "@sidebench/client";
import { queryOptions } from "@tanstack/react-query";

/** An extension where it runs: in the workspace, or in a run's worktree. */
export type ExtensionRef = Pick<CanvasInstance, "root" | "extension_id">;

/** Picks only these two fields, because the daemon refuses fields that it does not know. */
export function refOf({ root, extension_id }: ExtensionRef): ExtensionRef {
  return { root, extension_id };
}

export function canvasListQuery(api: WorkspaceClient) {
  return queryOptions({
    queryKey: ["canvas::list"],
    queryFn: ({ signal }) => api.call("canvas::list", {}, signal),
  });
}
