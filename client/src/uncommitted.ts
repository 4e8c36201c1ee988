// Finds the hunks of a run that a commit could take now.
import type { WorkspaceClient } from "./client";
import type { FileDiff, Run } from "./wire";

export interface UncommittedHunks {
  /** The run's work has to be applied before any of it can be committed. */
  isInWorktree: boolean;
  /** Each has only the hunks that are in the file and not in HEAD. */
  files: FileDiff[];
}

export async function uncommittedHunks(
  api: WorkspaceClient,
  run_id: Run["id"],
  signal?: AbortSignal,
): Promise<UncommittedHunks> {
  const diff = await api.call("journal::diff", { run_id }, signal);
  if (diff.root !== api.root) return { isInWorktree: true, files: [] };
  const { hunk_ids } = await api.call("editor::git::uncommitted", { run_id }, signal);
  const uncommitted = new Set(hunk_ids);

  const files: FileDiff[] = [];
  for (const file of diff.files) {
    const hunks = file.hunks.filter(({ id }) => uncommitted.has(id));
    if (hunks.length > 0 && file.omitted !== "secret") files.push({ ...file, hunks });
  }
  return { isInWorktree: false, files };
}
