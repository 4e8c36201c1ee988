// The choices of the launch form.
import type { Agent, Run } from "../index";

export type Permissions = NonNullable<Run["permissions"]>;

export const PERMISSIONS: Record<Permissions, string> = {
  ask: "Ask first",
  edits: "Allow edits",
  all: "Allow everything",
};

export const PERMISSION_NOTES: Record<Permissions, string> = {
  ask: "You answer each of the agent's requests.",
  edits: "Edits go ahead. You answer other requests, such as commands.",
  all: "Every request is allowed, commands included.",
};

export const LAUNCH_PLACEHOLDER = "What should the agent do? @ mentions a file.";

export const TRUST_RISK =
  "Agents load settings and hooks from its folder, and its own definitions take effect. Those can run any program.";

export function isUsable({ installed, error }: Agent): boolean {
  return installed && error === null;
}

/** The agent of this name if it can start, or else the first that can. */
export function chooseAgent(agents: Agent[], name: string): Agent | undefined {
  const usable = agents.filter(isUsable);
  return usable.find((agent) => agent.name === name) ?? usable[0];
}

export function timeoutOf(minutes: string): number | undefined {
  return Number(minutes) > 0 ? Math.max(Math.round(Number(minutes) * 60), 1) : undefined;
}

/** The largest run cap, or number of seconds, that the daemon takes. */
export const MAX_AMOUNT = 2 ** 32 - 1;
