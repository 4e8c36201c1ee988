// Launching an agent or a playbook, and the questions that a schedule shares with that.
import { randomUUID } from "node:crypto";
import {
  promptFields,
  type Client,
  type Draft,
  type Executor,
  type PlaybookArgument,
  type RequestOf,
  type Run,
} from "@sidebench/client";
import {
  launchablePlaybooks,
  SOURCES,
  type DefinitionId,
} from "@sidebench/client/display/definitions";
import {
  isUsable,
  PERMISSION_NOTES,
  PERMISSIONS,
  type Permissions,
} from "@sidebench/client/display/launch";
import { hasFailed, RUN_STATES } from "@sidebench/client/display/runs";
import { runLabel } from "../display/labels";
import type { Mutation, ReadBackResult } from "./mutate";
import { required, type Choice, type Prompt } from "./ui";

export interface Launching {
  root: string;
  /** The agent or playbook. If it is unset, the user is asked. */
  what?: DefinitionId;
  /** An agent's prompt from the launch form. If it is unset, the user is asked. */
  draft?: Draft;
}

interface Launchable {
  kind: "agent" | "playbook";
  name: string;
  source: DefinitionId["source"];
  version?: number | null;
  permissions: Permissions | null;
  args: PlaybookArgument[];
  /** This machine lacks the agent's program, but another may have it. */
  isRemoteOnly: boolean;
}

async function launchables(
  client: Client,
  root: string,
  executors: Executor[],
): Promise<Choice<Launchable>[]> {
  const { agents } = await client.call("runs::agents", { root });
  const { definitions } = await client.call("definitions::list", { root, kind: "playbook" });
  const playbooks = launchablePlaybooks(definitions).filter(({ error }) => error === null);
  const hasRemote = executors.some(({ remote }) => remote);

  const found: (Launchable & { description: string })[] = [];
  for (const agent of agents.filter(isUsable)) {
    found.push({ ...agent, kind: "agent", args: [], isRemoteOnly: false });
  }
  for (const playbook of playbooks) {
    found.push({ ...playbook, kind: "playbook", isRemoteOnly: false });
  }
  for (const agent of agents) {
    if (hasRemote && !agent.installed && agent.error === null) {
      found.push({ ...agent, kind: "agent", args: [], isRemoteOnly: true });
    }
  }
  return found.map((value) => {
    const facts = [value.kind, value.isRemoteOnly && "not on this machine", value.description];
    return { label: value.name, description: facts.filter(Boolean).join(" · "), value };
  });
}

function askExecutor(prompt: Prompt, executors: Executor[], { isRemoteOnly }: Launchable) {
  const choices = executors
    .filter(({ remote }) => remote || !isRemoteOnly)
    .map(({ name, description }) => ({ label: name, description, value: name }));
  return prompt.pick("Where it should work", choices);
}

async function askArgument(prompt: Prompt, argument: PlaybookArgument) {
  const { name, type, help } = argument;
  const usual = argument.default as string | number | boolean | null;
  const text = help ? `${name}: ${help}` : name;
  if (type === "boolean") {
    const values = usual === true ? [true, false] : [false, true];
    return prompt.pick(
      text,
      values.map((value) => ({ label: String(value), value })),
    );
  }
  const typed = await prompt.type({
    text,
    initial: String(usual ?? ""),
    check(answer) {
      if (type === "string") {
        return answer || usual !== null ? undefined : { error: "Type a value." };
      }
      const isWhole = answer !== "" && Number.isSafeInteger(Number(answer));
      return isWhole ? undefined : { error: "Type a whole number." };
    },
  });
  return type === "string" ? typed : Number(typed);
}

function askPermissions(prompt: Prompt, question: string, usual: Permissions | null) {
  const choices = (Object.keys(PERMISSIONS) as Permissions[]).map((value) => ({
    label: PERMISSIONS[value],
    description: PERMISSION_NOTES[value],
    value,
  }));
  const first = choices.find(({ value }) => value === usual);
  return prompt.pick<Permissions | undefined>(question, [
    first ?? { label: "As its definition says", value: undefined },
    ...choices.filter((choice) => choice !== first),
  ]);
}

async function askPrompt(prompt: Prompt) {
  const question = { text: "What it should do", check: required("Type a prompt.") };
  return { prompt: await prompt.type(question) };
}

/** Asks what to launch and how. `lastQuestion` is the text of the question about permissions. */
export async function askLaunch(
  { root, what, draft }: Launching,
  prompt: Prompt,
  client: Client,
  lastQuestion: string,
): Promise<RequestOf<"runs::launch">> {
  const { executors } = await client.call("executors::list", {});
  const choices = await launchables(client, root, executors);
  if (choices.length === 0) {
    throw new Error("no agent is installed. `sidebench doctor` says how to get one");
  }
  const chosen = what
    ? choices.find(({ value }) => value.kind === what.kind && value.name === what.name)?.value
    : await prompt.pick("Which agent or playbook", choices);
  if (!chosen) {
    throw new Error(`${what?.name} cannot start. \`sidebench ${what?.kind} list\` says why`);
  }
  const { kind, name, source, version } = chosen;
  if (what && what.source !== source) {
    throw new Error(`in ${root}, the ${SOURCES[source]} ${kind} ${name} takes this one's place`);
  }
  prompt.note(`${kind} ${name} (${SOURCES[source]}${version ? `, saved version ${version}` : ""})`);

  const args: [string, unknown][] = [];
  for (const argument of chosen.args) {
    args.push([argument.name, await askArgument(prompt, argument)]);
  }
  const task =
    kind === "playbook"
      ? { playbook: name, args: Object.fromEntries(args) }
      : { agent: name, ...(draft ? promptFields(draft) : await askPrompt(prompt)) };
  const executor = await askExecutor(prompt, executors, chosen);
  prompt.note(`executor ${executor}`);
  const permissions = await askPermissions(prompt, lastQuestion, chosen.permissions);
  return { ...task, executor, permissions };
}

export function checkStarted(run: Run): ReadBackResult {
  return hasFailed(run)
    ? { failed: `the run ${RUN_STATES[run.status]}: ${run.reason?.message}` }
    : { done: `${run.status === "queued" ? "Queued" : "Launched"} ${runLabel(run)}` };
}

/** `known` are the runs that the window listed before. */
export const launch: Mutation<"runs::launch", Launching & { known: string[] }> = {
  operation: "runs::launch",
  title: () => "Launch",
  labels: ({ root }) => [`in ${root}`],
  ask: async (subject, prompt, client) => ({
    ...(await askLaunch(subject, prompt, client, "Choose its permissions to launch it")),
    root: subject.root,
    idempotency_key: randomUUID(),
  }),
  async readBack({ root, known }, { reply }, client) {
    const { runs } = await client.call("runs::list", { root });
    const run = runs.find(({ id }) => id === reply.id && !known.includes(id));
    return run ? checkStarted(run) : { failed: "no run has started" };
  },
};

export const probe: Mutation<"runs::probe", { root: string; agent: string }> = {
  operation: "runs::probe",
  title: ({ agent }) => `Ask ${agent}`,
  labels: ({ root }) => [`in ${root}`],
  ask: (subject) => Promise.resolve(subject),
  async readBack(subject, _, client) {
    const { abilities } = await client.call("runs::abilities", subject);
    return abilities ? { done: `Asked ${subject.agent}` } : { failed: "it has not answered" };
  },
};
