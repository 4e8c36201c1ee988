// Finds where a file went while the page was closed or had no connection.
import type { Change, WorkspaceClient } from "@sidebench/client";
import { isBackupOf } from "./backups";

const PAGE_SIZE = 200;
/** The journal has no change to an ignored file, so the search for one needs an end. */
const MAX_PAGES = 25;

/** Where the file that was last at `path` is now. That is `path` itself unless it was moved. */
export async function whereabouts(api: WorkspaceClient, path: string): Promise<string> {
  const names = [path];
  for (const { kind, from, path: changed } of await changesFromLastAt(api, path)) {
    const current = names.at(-1) ?? path;
    // A program that moves a file to `f.orig` and then makes it anew has edited it.
    const isRemade = kind === "created" && changed === names.at(-2) && isBackupOf(current, changed);
    if (isRemade) names.pop();
    else if (kind === "moved" && from === current) names.push(changed);
    else if (kind === "deleted" && changed === current) break;
  }
  return names.at(-1) ?? path;
}

/** The last change that names `path` and all later ones, oldest first. */
async function changesFromLastAt(api: WorkspaceClient, path: string): Promise<Change[]> {
  const changes: Change[] = [];
  let before: number | undefined;
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const page = await api.call("journal::log", { all: true, before, limit: PAGE_SIZE });
    for (const change of page.changes) {
      changes.push(change);
      if (change.path === path || change.from === path) return changes.reverse();
    }
    if (page.next === null) break;
    before = page.next;
  }
  return [];
}
