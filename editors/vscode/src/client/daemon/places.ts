// Translates between this window's paths and the daemon's, which has resolved every symlink, and
// may be on another machine.
import { isAbsolute, join, relative, sep } from "node:path";

export interface Folder {
  /** The folder's path in VS Code. */
  path: string;
  /** The folder's path for the daemon. */
  realPath: string;
}

/** The copy of a workspace that one run works in. */
export interface Worktree {
  root: string;
  run_id: string;
  main_root: string;
}

/** A file in a workspace. */
export interface Place {
  root: string;
  path: string;
}

function relativeWithin(folder: string, path: string): string | undefined {
  const rest = relative(folder, path);
  return rest.split(sep)[0] === ".." || isAbsolute(rest) ? undefined : rest;
}

/** Rewrites a path from one of a folder's two names to the other. The innermost folder wins. */
function translate(path: string, from: keyof Folder, to: keyof Folder, folders: Folder[]): string {
  for (const folder of folders.toSorted((a, b) => b[from].length - a[from].length)) {
    const rest = relativeWithin(folder[from], path);
    if (rest !== undefined) return join(folder[to], rest);
  }
  return path;
}

/**
 * Translates a path of the embedded editor, which was started in `folder`, to the daemon's path.
 */
export function daemonPath(path: string, folder: Folder | undefined): string {
  return folder ? translate(path, "path", "realPath", [folder]) : path;
}

export class Places {
  /**
   * The workspaces and worktrees that contain a folder of this window, and the workspaces inside
   * such a folder.
   */
  readonly windowRoots: string[];
  private readonly roots: string[];

  constructor(
    workspaces: string[],
    private readonly folders: Folder[],
    private readonly worktrees: Worktree[] = [],
  ) {
    const holdsOne = (root: string) =>
      folders.some(({ realPath }) => relativeWithin(root, realPath) !== undefined);
    const isHeld = (root: string) =>
      folders.some(({ realPath }) => relativeWithin(realPath, root) !== undefined);
    // Worktrees are matched first, because they are in the home, which may lie inside a workspace.
    this.roots = [...new Set([...worktrees.map(({ root }) => root), ...workspaces])];
    this.windowRoots = this.roots.filter(
      (root) => holdsOne(root) || (workspaces.includes(root) && isHeld(root)),
    );
  }

  /**
   * Whether this window shows a record: it is from one of the window's roots, from a worktree of
   * one, or from the run whose worktree is open.
   */
  concerns(root: string, runId: string | null): boolean {
    const { windowRoots, worktrees } = this;
    const through = (worktree: Worktree) =>
      (worktree.root === root && windowRoots.includes(worktree.main_root)) ||
      (worktree.run_id === runId && windowRoots.includes(worktree.root));
    return windowRoots.includes(root) || worktrees.some(through);
  }

  hasWorktree(root: string): boolean {
    return this.worktrees.some((worktree) => worktree.root === root);
  }

  locate(file: string): Place | undefined {
    const realPath = translate(file, "path", "realPath", this.folders);
    for (const root of this.roots) {
      const path = relativeWithin(root, realPath);
      if (path) return { root, path };
    }
    return undefined;
  }

  /** The path under which this window opens the file. Undefined if it leaves its workspace. */
  fileOf({ root, path }: Place): string | undefined {
    const realPath = join(root, path);
    return relativeWithin(root, realPath)
      ? translate(realPath, "realPath", "path", this.folders)
      : undefined;
  }
}
