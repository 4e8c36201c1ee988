// The runs and agents that a canvas's prompt can go to, and which of them to suggest.
import type { CanvasInstance, Run } from "@sidebench/client";
import { isUsable } from "@sidebench/client/display/launch";
import { RUN_STATES } from "@sidebench/client/display/runs";
import { shortTime } from "@sidebench/client/display/words";
import { useStoredText } from "../../shared/lib/stored";
import { useOperation, useRun } from "../../shared/workspace/use-operation";
import { runLabel, runsAcceptingPrompts } from "./recipients";

export interface Recipient {
  key: string;
  label: string;
  to: { run_id: string } | { agent: string };
}

function asRecipient(run: Run): Recipient {
  return {
    key: `run:${run.id}`,
    label: `${runLabel(run)} (${RUN_STATES[run.status]}, ${shortTime(run.created_at)})`,
    to: { run_id: run.id },
  };
}

export function useRecipients(instance: CanvasInstance | undefined) {
  const linked = useRun(instance?.linked_run_id);
  const opener = useRun(instance?.run_id);
  const recent = useOperation("runs::list", {});
  const agentList = useOperation("runs::agents", {});
  const [lastAgent] = useStoredText("agent");

  const recentRuns = recent.data?.runs ?? [];
  const runs = runsAcceptingPrompts([linked.data, opener.data, ...recentRuns]).map(asRecipient);
  const agents = (agentList.data?.agents ?? [])
    .filter(isUsable)
    .toSorted((a, b) => Number(b.name === lastAgent) - Number(a.name === lastAgent))
    .map(({ name }): Recipient => {
      return { key: `agent:${name}`, label: `A new run of ${name}`, to: { agent: name } };
    });
  // No other run is suggested, because it may have another task, other permissions or a worktree.
  const [ownRun] = runsAcceptingPrompts([linked.data, opener.data]);
  const suggested = ownRun ? asRecipient(ownRun) : agents[0];
  // Sending waits for fresh lists, because a cached one may lack the run that the user wants.
  const isFresh = [linked, opener, recent, agentList].every(
    ({ isFetching, isFetchedAfterMount }) => isFetchedAfterMount || !isFetching,
  );
  return { runs, agents, suggested, isFresh, error: recent.error ?? agentList.error };
}
