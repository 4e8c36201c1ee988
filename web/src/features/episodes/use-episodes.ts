// Hooks that read episodes, and the runs beside them. Without a root, they read every workspace's.
import type { RequestOf, Run } from "@sidebench/client";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { client } from "../../shared/daemon/login";
import { useWorkspace } from "../../shared/workspace/context";
import { dayOf, rangeOf, type Span } from "./day";
import { useHistoryView } from "./history-view";
/** The daemon's largest page of episodes. */
export const MAX_EPISODES = 1000;
const RUNS_A_PAGE = 100;
const MAX_RUNS = 2000;

export function useBrowsedRoot(): string | undefined {
  const { root } = useWorkspace().api;
  return useHistoryView(({ everywhere }) => everywhere) ? undefined : root;
}

/** The latest episodes that match `query`. All do if it is empty. */
export function useLatestEpisodes(root: string | undefined, query: string, limit: number) {
  return useQuery({
    queryKey: [query === "" ? "episodes::recent" : "episodes::search", root, query, limit],
    queryFn: ({ signal }) =>
      query === ""
        ? client.call("episodes::recent", { root, limit }, signal)
        : client.call("episodes::search", { root, limit, query }, signal),
    placeholderData: keepPreviousData,
  });
}

export function useEpisodesOf(day: Span, root: string | undefined) {
  const request = { root, limit: MAX_EPISODES, ...rangeOf(day) };
  return useQuery({
    queryKey: ["episodes::recent", request],
    queryFn: ({ signal }) => client.call("episodes::recent", request, signal),
  });
}

/**
 * Reads runs back through the day before, because runs are listed by start time and some span
 * midnight.
 */
export function useRunsUpTo(day: Span, root: string | undefined) {
  const earliest = dayOf(day.from, -1).from;
  return useQuery({
    queryKey: ["runs::list", "day", root, earliest],
    queryFn: async ({ signal }) => {
      const runs: Run[] = [];
      for (let before: string | null = null; runs.length < MAX_RUNS;) {
        const request: RequestOf<"runs::list"> = { root, before, limit: RUNS_A_PAGE };
        const page = await client.call("runs::list", request, signal);
        runs.push(...page.runs);
        before = page.next;
        if (before === null || page.runs.some((run) => Date.parse(run.created_at) < earliest)) {
          return { runs, truncated: false };
        }
      }
      return { runs, truncated: true };
    },
  });
}
