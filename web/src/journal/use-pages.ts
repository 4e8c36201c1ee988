// Reads the journal's lists, newest first, a page at a time.
import type { WorkspaceRequestOf } from "@sidebench/client";
import { useInfiniteQuery } from "@tanstack/react-query";
import { useCallback, useMemo } from "react";
import { useWorkspace } from "../workspace/context";

const limit = 100;

export type LogFilter = Pick<WorkspaceRequestOf<"journal::log">, "path" | "group_id">;

export function useLog(filter: LogFilter) {
  const { api } = useWorkspace();
  return usePages(["journal::log", filter], async (before, signal) => {
    const { changes, next } = await api.call("journal::log", { ...filter, before, limit }, signal);
    return { rows: changes, next };
  });
}

export function useTimeline() {
  const { api } = useWorkspace();
  return usePages(["journal::timeline"], async (before, signal) => {
    const { groups, next } = await api.call("journal::timeline", { before, limit }, signal);
    return { rows: groups, next };
  });
}

interface Page<Row> {
  rows: Row[];
  next: number | null;
}

function usePages<Row>(
  queryKey: unknown[],
  read: (before: number | undefined, signal: AbortSignal) => Promise<Page<Row>>,
) {
  const { data, error, hasNextPage, isFetching, fetchNextPage } = useInfiniteQuery({
    queryKey,
    queryFn: ({ pageParam, signal }) => read(pageParam, signal),
    initialPageParam: undefined as number | undefined,
    getNextPageParam: (page) => page.next,
  });
  const rows = useMemo(() => data?.pages.flatMap((page) => page.rows), [data]);
  const more = useCallback(() => void fetchNextPage({ cancelRefetch: false }), [fetchNextPage]);
  return {
    rows,
    error,
    /** Undefined at the end, and while a request is under way. */
    loadMore: hasNextPage && !isFetching && !error ? more : undefined,
    complete: data !== undefined && !hasNextPage,
  };
}
