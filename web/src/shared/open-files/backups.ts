// Keeps a save out of the backup that a program makes while it writes a file anew.

/** How long a program is given to write the file again, after it has moved it aside. */
const REWRITE_MS = 3_000;
const POLL_MS = 50;

/** Whether `path` is named like a backup of `original`, as `a.txt.orig` is of `a.txt`. */
export function isBackupOf(path: string, original: string): boolean {
  return path.startsWith(original);
}

/** Resolves once the file is back under its own name, or its move looks final. */
export async function waitForRewrite(file: { movedAsideAt: number | null }): Promise<void> {
  while (file.movedAsideAt !== null && performance.now() < file.movedAsideAt + REWRITE_MS) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}
