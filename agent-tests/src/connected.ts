// Connects an agent as its user would, and finds the runs that its hooks then make.
import { execFileSync } from "node:child_process";
import type { Run } from "../../client/src";
import type { Bench } from "../../client/test/harness/bench";
import type { AgentFixture } from "./fixture";

export function connect({ agent, bench }: AgentFixture): void {
  const options = { cwd: bench.root, env: bench.env, stdio: "pipe" } as const;
  execFileSync("sidebench", ["connect", agent.name, "--yes"], options);
}

/** Every run in the workspace, oldest first. */
export async function runsIn({ api, client }: Bench): Promise<Run[]> {
  const { runs } = await api.call("runs::list", {});
  return Promise.all(runs.toReversed().map(({ id }) => client.call("runs::get", { run_id: id })));
}
