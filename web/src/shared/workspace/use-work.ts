// Hooks that say whether runs are committed or undone.
import { oldestStart, readWorkStates, type Run, type WorkStates } from "@sidebench/client";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useWorkspace } from "./context";

/** One request serves a whole list. */
export function useWorkStates(runs: Run[] = []): WorkStates {
  const { api } = useWorkspace();
  const root = runs.every((run) => run.root === api.root) ? api.root : undefined;
  const range = { root, since: oldestStart(runs) };
  const { data } = useQuery({
    queryKey: ["work", "list", range],
    queryFn: ({ signal }) => readWorkStates(api.client, range, signal),
    enabled: runs.length > 0,
    placeholderData: keepPreviousData,
  });
  return data ?? {};
}

export function useWorkState(run_id: string): Run["work"] {
  const { client } = useWorkspace().api;
  return useQuery({
    queryKey: ["work", "run", run_id],
    queryFn: ({ signal }) => client.call("runs::get", { run_id, work: true }, signal),
  }).data?.work;
}
