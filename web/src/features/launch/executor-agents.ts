// Which agents an executor can start.
import type { Agent, Executor, ExecutorCheck } from "@sidebench/client";

/** On a remote executor, every agent counts as installed until a check finds it missing. */
export function agentsOn(agents: Agent[], executor?: Executor, check?: ExecutorCheck): Agent[] {
  if (!executor?.remote) return agents;
  const missing = check?.programs.filter(({ found }) => !found).map(({ agent }) => agent) ?? [];
  return agents.map((agent) => ({ ...agent, installed: !missing.includes(agent.name) }));
}
