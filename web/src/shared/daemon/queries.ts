// The cache of the daemon's answers. Nothing in it expires: events say what to fetch again.
import type { OperationId } from "@sidebench/client";
import { QueryClient } from "@tanstack/react-query";

export const queries = new QueryClient({
  defaultOptions: {
    // The daemon is on loopback, so whether the browser is online says nothing about it.
    queries: { staleTime: Infinity, retry: false, networkMode: "always", gcTime: 60_000 },
    mutations: { networkMode: "always" },
  },
});

/** Bounds the rate of refetches during a burst of events, such as a checkout. */
const PAUSE_MS = 150;
/** The operations being refetched, each with whether another refetch is due. */
const refetching = new Map<OperationId, boolean>();

/** Marks every answer of these operations as stale, and refetches those on screen. */
export function refetch(...ids: OperationId[]): void {
  for (const id of ids) {
    const running = refetching.has(id);
    refetching.set(id, true);
    if (!running) void refetchUntilCurrent(id);
  }
}

export function refetchEverything(): void {
  const cached = queries.getQueryCache().getAll();
  refetch(...new Set(cached.map((query) => query.queryKey[0] as OperationId)));
}

async function refetchUntilCurrent(id: OperationId): Promise<void> {
  const filter = { queryKey: [id] };
  while (refetching.get(id)) {
    // A request in flight may predate the event, so another follows when it ends.
    refetching.set(id, queries.isFetching(filter) > 0);
    await queries.invalidateQueries(filter, { cancelRefetch: false });
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  }
  refetching.delete(id);
}
