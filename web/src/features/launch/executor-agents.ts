// Which agents an executor can start.
import type { Agent, Executor, ExecutorCheck } from "@sidebench/client";

/** What this machine has says nothing of a remote one, so there an agent counts until a check misses it. */
export function agentsOn(agents: Agent[], executor?: Executor, check?: ExecutorCheck): Agent[] {
  if (!executor?.remote) return agents;
  const missing = check?.programs.filter(({ found }) => !found).map(({ agent }) => agent) ?? [];
  return agents.map((agent) => ({ ...agent, installed: !missing.includes(agent.name) }));
}
