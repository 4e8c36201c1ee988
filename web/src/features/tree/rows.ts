// Flattens the daemon's tree into the rows that the panel shows.
import type { TreeNode } from "@sidebench/client";
import { join } from "../../shared/lib/paths";

export interface TreeRow {
  /** `cut` stands for the entries that a long listing left out. */
  kind: TreeNode["kind"] | "cut";
  path: string;
  name: string;
  depth: number;
  open: boolean;
  ignored: boolean;
  symlink: boolean;
}

export function rowsOf(folder: TreeNode, expanded: Set<string>, at = "", depth = 0): TreeRow[] {
  const rows = (folder.children ?? []).flatMap((node) => {
    const { kind, name, ignored, symlink } = node;
    const path = join(at, name);
    const open = kind === "folder" && expanded.has(path);
    const row: TreeRow = { kind, path, name, depth, open, ignored, symlink };
    return open ? [row, ...rowsOf(node, expanded, path, depth + 1)] : [row];
  });
  if (folder.truncated) {
    const name = "More entries: open them by name";
    rows.push({
      kind: "cut",
      path: `${at}/`,
      name,
      depth,
      open: false,
      ignored: true,
      symlink: false,
    });
  }
  return rows;
}
