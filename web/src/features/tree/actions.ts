// Creates, renames, expands and reveals files and folders.
import { create } from "zustand";
import { refetch } from "../../shared/daemon/queries";
import { ancestorsOf, baseName, join } from "../../shared/lib/paths";
import { askForPath } from "../../shared/ui/Dialogs";
import { showPanel } from "../../shared/workspace/layout";
import type { Workspace } from "../../shared/workspace/workspace";

/** The path of the tree's current row. */
export const useTreeCursor = create(() => ({ path: null as string | null }));

export async function setFolders(
  { api }: Workspace,
  change: { expand?: string[]; collapse?: string[] },
): Promise<void> {
  await api.call("editor::tree", { max_depth: 1, ...change });
  refetch("editor::tree");
}

async function select(workspace: Workspace, path: string): Promise<void> {
  useTreeCursor.setState({ path });
  await setFolders(workspace, { expand: ancestorsOf(path) });
}

export function reveal(workspace: Workspace, path: string): Promise<void> {
  showPanel("files");
  return select(workspace, path);
}

export async function createEntry(workspace: Workspace, kind: "file" | "folder", folder: string) {
  let created = "";
  await askForPath({
    title: `New ${kind}`,
    action: "Create",
    initial: join(folder, ""),
    submit: async (path) => {
      created = (await workspace.api.call("editor::create", { path, kind })).path;
    },
  });
  if (created === "") return;
  await Promise.all([select(workspace, created), kind === "file" && workspace.tabs.open(created)]);
}

export async function renameEntry(workspace: Workspace, from: string) {
  let moved = "";
  await askForPath({
    title: `Rename or move ${baseName(from)}`,
    action: "Rename",
    initial: from,
    submit: async (to) => {
      moved = (await workspace.api.call("editor::move", { from, to })).to;
    },
  });
  if (moved !== "") await select(workspace, moved);
}
