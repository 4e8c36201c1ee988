// The page's URL for a workspace.

/** With a run, the page opens on it. */
export function workspaceLink(root: string, runId?: string): string {
  const run = runId === undefined ? "" : `&run=${encodeURIComponent(runId)}`;
  return `/?root=${encodeURIComponent(root)}${run}`;
}
