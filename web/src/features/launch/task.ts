// The form data that the launch and schedule forms share, and the request that is built from it.
import type { Agent, Definition, PlaybookArgument, Schedule } from "@sidebench/client";
import { chooseAgent, timeoutOf, type Permissions } from "@sidebench/client/display/launch";

export interface Task {
  kind: "agent" | "playbook";
  agent: string;
  playbook: string;
  prompt: string;
  /** The typed arguments, by name. One that is absent or empty takes its default. */
  args: Record<string, string>;
  permissions: Permissions | "default";
  minutes: string;
  /** Empty for the daemon's default. */
  executor: string;
}

export const NO_TASK: Task = {
  kind: "agent",
  agent: "",
  playbook: "",
  prompt: "",
  args: {},
  permissions: "default",
  minutes: "",
  executor: "",
};

type Value = string | number | boolean;

export function defaultText(argument: PlaybookArgument): string | null {
  const value = argument.default as Value | null;
  return value === null ? null : String(value);
}

export function typedFor({ name }: PlaybookArgument, typed: Task["args"]): string {
  return (Object.hasOwn(typed, name) && typed[name]) || "";
}

/**
 * Parses the typed arguments. Null while one is missing or malformed. Defaults are left to the
 * playbook.
 */
export function argumentsOf(declared: PlaybookArgument[], typed: Task["args"]) {
  const values: Record<string, Value> = {};
  for (const argument of declared) {
    const { name, type } = argument;
    const text = typedFor(argument, typed);
    if (text === "" && defaultText(argument) !== null) continue;
    if (type === "boolean") values[name] = text === "true";
    else if (text === "") return null;
    else if (type === "string") values[name] = text;
    else if (Number.isSafeInteger(Number(text))) values[name] = Number(text);
    else return null;
  }
  return values;
}

export function choosePlaybook(playbooks: Definition[], wanted: string, exact = false) {
  const usable = playbooks.filter(({ error }) => error === null);
  const named = usable.find(({ name }) => name === wanted);
  return exact && wanted ? named : (named ?? usable[0]);
}

/**
 * The task's agent or playbook, and its request if it is complete. A name that cannot start falls
 * back to the first that can, unless `exact`: editing a schedule must not change what it runs.
 */
export function resolveTask(task: Task, agents: Agent[], playbooks: Definition[], exact = false) {
  const playbook = choosePlaybook(playbooks, task.playbook, exact);
  const agent =
    exact && task.agent
      ? agents.find(({ name }) => name === task.agent)
      : chooseAgent(agents, task.agent);
  // A playbook's default depends on its file and its agents, so it is left to the daemon.
  const usual = task.kind === "agent" ? (agent?.permissions ?? "ask") : undefined;
  const permissions = task.permissions === "default" ? usual : task.permissions;
  const prompt = task.prompt.trim() || undefined;
  const args = playbook && argumentsOf(playbook.args, task.args);
  const what =
    task.kind === "agent"
      ? agent && prompt && { agent: agent.name }
      : args && { playbook: playbook.name, args };
  // A missing executor has no fallback, because a run meant for a worktree must not edit the
  // workspace.
  const how = {
    permissions,
    timeout_s: timeoutOf(task.minutes),
    executor: task.executor || undefined,
  };
  const request = what && { ...what, prompt, ...how };
  return { agent, playbook, permissions, request: request || null };
}

export function taskOf(launch: Schedule["launch"]): Task {
  const { agent, playbook, prompt, args, permissions, timeout_s, executor } = launch;
  return {
    kind: playbook ? "playbook" : "agent",
    agent: agent ?? "",
    playbook: playbook ?? "",
    prompt: prompt ?? "",
    args: Object.fromEntries(Object.entries(args ?? {}).map(([name, v]) => [name, String(v)])),
    permissions: permissions ?? "default",
    minutes: timeout_s ? String(Number((timeout_s / 60).toFixed(3))) : "",
    executor: executor ?? "",
  };
}
