// Stages and unstages files, and asks before it stages conflict markers.
import { hasCode, type GitEntry, type WorkspaceClient } from "@sidebench/client";
import { someOf } from "@sidebench/client/display/words";
import { ask } from "../../shared/ui/Dialogs";

const CONFLICT_MARKER = /^(<{7,}|>{7,})( |\r?$)/m;

export async function stage(api: WorkspaceClient, entries: GitEntry[]): Promise<void> {
  const marked: string[] = [];
  for (const { path, worktree } of entries) {
    if (worktree === "conflicted" && (await hasMarkers(api, path))) marked.push(path);
  }
  let paths = entries.map(({ path }) => path);
  if (marked.length > 0) {
    const others = paths.filter((path) => !marked.includes(path));
    const answer = await ask({
      title: "Stage conflict markers?",
      detail: `There are still conflict markers in ${someOf(marked)}. Staging a file tells git that its conflict is resolved.`,
      choices: others.length > 0 ? ["Stage the others", "Stage anyway"] : ["Stage anyway"],
      danger: "Stage anyway",
    });
    if (answer === null) return;
    if (answer === "Stage the others") paths = others;
  }
  await api.call("editor::git::stage", { paths });
}

export async function unstage(api: WorkspaceClient, entries: GitEntry[]): Promise<void> {
  // Unstaging a rename takes both of its names.
  const paths = entries.flatMap(({ path, renamed_from }) =>
    renamed_from ? [path, renamed_from] : [path],
  );
  await api.call("editor::git::unstage", { paths });
}

async function hasMarkers(api: WorkspaceClient, path: string): Promise<boolean> {
  try {
    return CONFLICT_MARKER.test((await api.call("editor::read", { path })).content);
  } catch (error) {
    // Git puts no markers in a deleted file, a binary file or a submodule.
    if (hasCode(error, "not_found", "binary_file", "invalid_request")) return false;
    throw error;
  }
}
