// How an episode is named and described.
import type { Episode } from "@sidebench/client";
import { count, dayAndTime, shortTime } from "@sidebench/client/display/words";
import { baseName } from "../../shared/lib/paths";

type Result = Pick<Episode["verifications"][number], "kind" | "result">;

const FILES_NAMED = 3;

/** The folder's name, or the site. */
export function placeOf({ source, root }: Pick<Episode, "source" | "root">): string {
  if (source === "browser") return root.replace(/^https?:\/\//, "");
  return baseName(root.replaceAll("\\", "/")) || root;
}

/** The files that were saved, the most often saved first, and then those that were only open. */
export function filesOf({ resources, changed_resources: changed }: Episode) {
  const saves = new Map(changed.map(({ path, count }) => [path, count]));
  return resources
    .map(({ path }) => ({ path, saves: saves.get(path) ?? 0 }))
    .sort((a, b) => b.saves - a.saves);
}

/** Names the files that hold one of `words` first, so that a search shows why it matched. */
export function titleOf(episode: Episode, words: string[] = []): string {
  const isFound = (path: string) => words.some((word) => path.toLowerCase().includes(word));
  const names = filesOf(episode)
    .sort((a, b) => Number(isFound(b.path)) - Number(isFound(a.path)))
    .map(({ path }) => (episode.source === "browser" ? path : baseName(path)));
  const more = names.length > FILES_NAMED ? ` +${names.length - FILES_NAMED}` : "";
  return names.slice(0, FILES_NAMED).join(", ") + more || placeOf(episode);
}

export function summaryOf({ source, resources, changed_resources: changed }: Episode): string {
  const saves = changed.reduce((sum, { count }) => sum + count, 0);
  const visited = count(resources.length, source === "browser" ? "page" : "file");
  return saves === 0 ? visited : `${visited}, ${count(saves, "save")}`;
}

/** The result that sums an episode up. A failure stands until the same kind of task has passed. */
export function outcomeOf({ verifications }: Pick<Episode, "verifications">): Result | undefined {
  const passed = new Set<Result["kind"]>();
  for (const verification of verifications) {
    if (verification.result === "success") passed.add(verification.kind);
    else if (!passed.has(verification.kind)) return verification;
  }
  return verifications[0];
}

export function resultLabel({ kind, result }: Result): string {
  const task = { build: "Build", test: "Tests" }[kind] ?? "A task";
  return `${task} ${result === "success" ? "passed" : "failed"}`;
}

/** An episode's start and end. The end shows its date only if that differs from the start's. */
export function timesOf({ started_at: start, ended_at: end }: Episode): string {
  const from = dayAndTime(start);
  const to = dayAndTime(end, new Date(start));
  return to === shortTime(start, new Date(start)) ? from : `${from} to ${to}`;
}

/**
 * A file's path in the workspace at `root`, or null. The editor may have had another folder open.
 */
export function pathInWorkspace(episodeRoot: string, path: string, root: string): string | null {
  const asFolder = (folder: string) => folder.replace(/\/?$/, "/");
  const file = asFolder(episodeRoot) + path;
  const folder = asFolder(root);
  return file.startsWith(folder) ? file.slice(folder.length) : null;
}
