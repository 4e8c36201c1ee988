// Which cached answers go stale together. Each function refetches those about one kind of record.
import { isWithin } from "../lib/paths";
import { queries, refetch, refetchMatching, WORK_QUERIES } from "./queries";

export function refetchJournal(): void {
  refetch("journal::log", "journal::timeline", "journal::diff", "journal::undo");
  refetch("journal::rewind", "journal::read_at");
  refetch("editor::changes", "runs::list", "runs::get", "runs::apply", "episodes::continue");
}

/** Refetches what a change to any file may affect. */
export function refetchAfterChange(): void {
  refetch("editor::tree", "editor::find", "editor::search", "editor::read");
  refetchJournal();
  refetch("editor::git::status", "editor::git::hunks");
}

/** Refetches the blame of these files and of those in these folders. Null stands for any file. */
export function refetchBlame(paths: string[] | null): void {
  for (const { queryKey } of queries.getQueryCache().getAll()) {
    if (queryKey[0] !== "journal::blame") continue;
    const { path } = queryKey[1] as { path: string };
    if (paths === null || paths.some((changed) => isWithin(path, changed))) {
      refetchMatching(["journal::blame", { path }]);
    }
  }
}

export function refetchWork(): void {
  refetch(...WORK_QUERIES);
}

export function refetchWorktrees(): void {
  refetch(
    "journal::diff",
    "journal::undo",
    "editor::read",
    "runs::list",
    "runs::get",
    "runs::apply",
  );
}

export function refetchDefinitions(): void {
  refetch("definitions::list", "definitions::get", "definitions::versions", "runs::agents");
  // Schedules are refetched too, because a broken definition can block one.
  refetch("schedules::list", "schedules::get");
}

export function refetchSchedules(): void {
  refetch("schedules::list", "schedules::get", "schedules::history");
}

export function refetchCompanion(): void {
  refetch("companion::status", "companion::policy");
}

export const EPISODE_READS = [
  "episodes::recent",
  "episodes::search",
  "episodes::continue",
] as const;

export function refetchEpisodes(): void {
  refetch(...EPISODE_READS);
}
