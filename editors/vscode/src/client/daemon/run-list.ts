// Reads the newest runs and every live one. After that, only a run that an event names is read
// again.
import { hasCode, type Client, type RequestOf, type Run } from "@sidebench/client";
import { LIVE_STATES } from "@sidebench/client/display/runs";

const PAGE = 50;

export interface Runs {
  /** Newest first. */
  runs: Run[];
  hasOlder: boolean;
}

async function list(client: Client, filter: RequestOf<"runs::list">, most: number) {
  const runs: Run[] = [];
  let before: string | null = null;
  do {
    const request: RequestOf<"runs::list"> = { ...filter, before, limit: PAGE };
    const page = await client.call("runs::list", request);
    runs.push(...page.runs);
    before = page.next;
  } while (before !== null && runs.length < most);
  return { runs, hasOlder: before !== null };
}

function newestFirst(runs: Run[]): Run[] {
  const latest = new Map(runs.map((run) => [run.id, run]));
  return [...latest.values()].sort((a, b) => Date.parse(b.created_at) - Date.parse(a.created_at));
}

export class RunList {
  /** How many ended runs the tree shows. */
  limit = PAGE;
  private stale: Set<string> | "all" = "all";

  invalidate(runId?: string): void {
    if (runId === undefined) this.stale = "all";
    else if (this.stale !== "all") this.stale.add(runId);
  }

  showOlder(): void {
    this.limit += PAGE;
    this.invalidate();
  }

  /** Reads the runs of these roots. An undefined root means every workspace. */
  async read(client: Client, roots: (string | undefined)[], previous?: Runs): Promise<Runs> {
    const { stale } = this;
    this.stale = new Set();
    try {
      if (previous && stale !== "all") {
        const fresh = await Promise.all(
          [...stale].map((run_id) => client.call("runs::get", { run_id })),
        );
        return { ...previous, runs: newestFirst([...previous.runs, ...fresh]) };
      }
    } catch (error) {
      // A run can be removed with its workspace. The whole list is then read again.
      if (!hasCode(error, "not_found")) throw error;
    }
    const lists = await Promise.all(roots.map((root) => this.readRoot(client, root)));
    return {
      runs: newestFirst(lists.flatMap(({ runs }) => runs)),
      hasOlder: lists.some(({ hasOlder }) => hasOlder),
    };
  }

  private async readRoot(client: Client, root: string | undefined): Promise<Runs> {
    const { runs, hasOlder } = await list(client, { root }, this.limit);
    // Live runs are read separately, because a resumed run may be far down the list.
    for (const status of hasOlder ? LIVE_STATES : []) {
      runs.push(...(await list(client, { root, status }, Infinity)).runs);
    }
    return { runs, hasOlder };
  }
}
