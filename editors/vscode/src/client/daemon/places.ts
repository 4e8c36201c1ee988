// Translates between this window's paths and the daemon's, which has resolved every symlink.
import { isAbsolute, join, relative, sep } from "node:path";

export interface Folder {
  /** As VS Code has it. */
  path: string;
  realPath: string;
}

/** A file in a workspace. */
export interface Place {
  root: string;
  path: string;
}

function beneath(folder: string, path: string): string | undefined {
  const rest = relative(folder, path);
  return rest.split(sep)[0] === ".." || isAbsolute(rest) ? undefined : rest;
}

function moved(path: string, from: (folder: Folder) => string, to: typeof from, folders: Folder[]) {
  for (const folder of folders.toSorted((a, b) => from(b).length - from(a).length)) {
    const rest = beneath(from(folder), path);
    if (rest !== undefined) return join(to(folder), rest);
  }
  return path;
}

const shown = (folder: Folder) => folder.path;
const real = (folder: Folder) => folder.realPath;

export class Places {
  /** The workspaces that hold a folder of this window, or that one holds. */
  readonly here: string[];

  constructor(
    readonly roots: string[],
    private readonly folders: Folder[],
  ) {
    const overlap = (a: string, b: string) => (beneath(a, b) ?? beneath(b, a)) !== undefined;
    this.here = roots.filter((root) => folders.some(({ realPath }) => overlap(root, realPath)));
  }

  locate(file: string): Place | undefined {
    const realPath = moved(file, shown, real, this.folders);
    for (const root of this.roots) {
      const path = beneath(root, realPath);
      if (path) return { root, path };
    }
    return undefined;
  }

  /** The path under which this window opens the file. Undefined if it leaves its workspace. */
  fileOf({ root, path }: Place): string | undefined {
    const realPath = join(root, path);
    return beneath(root, realPath) ? moved(realPath, real, shown, this.folders) : undefined;
  }
}
