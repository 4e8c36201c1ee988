// The cache of the daemon's answers. Nothing in it expires: events say what to fetch again.
import { WORK_PAUSE_MS, type OperationId } from "@sidebench/client";
import { QueryClient } from "@tanstack/react-query";

export const queries = new QueryClient({
  defaultOptions: {
    // The daemon is on loopback, so whether the browser is online says nothing about it.
    queries: { staleTime: Infinity, retry: false, networkMode: "always", gcTime: 60_000 },
    mutations: { networkMode: "always" },
  },
});

/**
 * The first part of a query's key. `work` is what has become of runs' work, and `line-commits` is
 * blame with commits. Both ask git, so they are kept apart from their operations' quick answers.
 * `run-title` is kept apart from `runs::get`, which goes stale far more often.
 */
type QueryName = OperationId | "work" | "line-commits" | "run-title";

/** These compare all the work in the repository with HEAD. */
export const WORK_QUERIES: QueryName[] = ["work", "editor::git::uncommitted"];

/** Bounds the rate of refetches during a burst of events, such as a checkout. */
const PAUSE_MS = 150;
/** The start of the keys of some answers. */
type KeyStart = [QueryName, ...unknown[]];
/** What is being refetched, by its `KeyStart` as JSON, and whether another refetch is due. */
const refetching = new Map<string, boolean>();

/** Marks every answer of these operations as stale, and refetches those on screen. */
export function refetch(...ids: QueryName[]): void {
  for (const id of ids) refetchMatching([id]);
}

/** Does the same for only the answers whose keys start like this. */
export function refetchMatching(queryKey: KeyStart): void {
  const hash = JSON.stringify(queryKey);
  const running = refetching.has(hash);
  refetching.set(hash, true);
  if (!running) void refetchUntilCurrent(queryKey, hash);
}

export function refetchEverything(): void {
  const cached = queries.getQueryCache().getAll();
  refetch(...new Set(cached.map((query) => query.queryKey[0] as QueryName)));
}

async function refetchUntilCurrent(queryKey: KeyStart, hash: string): Promise<void> {
  const filter = { queryKey };
  const pause = WORK_QUERIES.includes(queryKey[0]) ? WORK_PAUSE_MS : PAUSE_MS;
  while (refetching.get(hash)) {
    // A request in flight may predate the event, so another follows when it ends.
    refetching.set(hash, queries.isFetching(filter) > 0);
    await queries.invalidateQueries(filter, { cancelRefetch: false });
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
  refetching.delete(hash);
}
