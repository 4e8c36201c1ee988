// Reads one of the daemon's lists, newest first, a page at a time.
import { useInfiniteQuery } from "@tanstack/react-query";
import { useCallback, useMemo } from "react";

interface Page<Row, Cursor> {
  rows: Row[];
  next: Cursor | null;
}

export function usePages<Row, Cursor = number>(
  queryKey: unknown[],
  read: (before: Cursor | undefined, signal: AbortSignal) => Promise<Page<Row, Cursor>>,
) {
  const { data, error, hasNextPage, isFetching, fetchNextPage } = useInfiniteQuery({
    queryKey,
    queryFn: ({ pageParam, signal }) => read(pageParam as Cursor | undefined, signal),
    initialPageParam: undefined as Cursor | undefined,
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
