// Reads a run's transcript. Events only trigger a read from the last message, so none is missed.
import type { Client, RequestOf } from "@sidebench/client";
import { withMessages, type Entry } from "@sidebench/components";
import { useQuery } from "@tanstack/react-query";
import { queries, refetch } from "../../shared/daemon/queries";
import { useWorkspace } from "../../shared/workspace/context";

interface Transcript {
  entries: Entry[];
  after?: RequestOf<"runs::messages">["after"];
}

const PAGE = 1_000;
/**
 * Reading pauses after this many pages to show them, because an agent may write faster than it is
 * read.
 */
const PAGES_AT_ONCE = 20;

function keyOf(runId: string): string[] {
  return ["runs::messages", runId];
}

async function readNewMessages(
  client: Client,
  run_id: string,
  signal: AbortSignal,
): Promise<Transcript> {
  let { entries, after } = queries.getQueryData<Transcript>(keyOf(run_id)) ?? { entries: [] };
  for (let pages = 0; pages < PAGES_AT_ONCE; pages++) {
    const page = await client.call("runs::messages", { run_id, after, limit: PAGE }, signal);
    if (page.messages.length > 0) entries = withMessages(entries, page.messages);
    after = page.next ?? after;
    if (!page.more) return { entries, after };
  }
  refetch("runs::messages");
  return { entries, after };
}

export function useTranscript(runId: string) {
  const { client } = useWorkspace().api;
  const { data, error } = useQuery({
    queryKey: keyOf(runId),
    queryFn: ({ signal }) => readNewMessages(client, runId, signal),
    structuralSharing: false,
  });
  return { entries: data?.entries, error };
}

export function onRunMessage(runId: string): void {
  if (queries.getQueryState(keyOf(runId))) refetch("runs::messages");
}
