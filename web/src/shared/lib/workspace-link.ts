// The page's URL for a workspace.

/** With `runId`, the link opens that run. */
export function workspaceLink(root: string, runId?: string): string {
  const run = runId === undefined ? "" : `&run=${encodeURIComponent(runId)}`;
  return `/?root=${encodeURIComponent(root)}${run}`;
}
