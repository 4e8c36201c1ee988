// Steering a run: cancelling it, sending it another prompt, and answering what it asks.
import {
  resendRequest,
  type Client,
  type Invocation,
  type PermissionRequest,
  type RequestOf,
  type Run,
} from "@sidebench/client";
import { promptSummary } from "@sidebench/client/display/attachments";
import {
  answersOf,
  byAuthors,
  detailsBesideDiffs,
  endangeredFiles,
  endangeredWarning,
} from "@sidebench/client/display/permission";
import {
  canBeSteered,
  cancelEffect,
  isLive,
  progressOf,
  RUN_STATES,
  STOP_BACKGROUND_EFFECT,
} from "@sidebench/client/display/runs";
import { count } from "@sidebench/client/display/words";
import { oneLine, runLabel, runLabels } from "../display/labels";
import type { Mutation } from "./mutate";
import { required, type Choice, type Prompt } from "./ui";

export const cancel: Mutation<"runs::cancel", { run: Run; invocationId: string }> = {
  operation: "runs::cancel",
  title: ({ run, invocationId }) =>
    invocationId === run.invocation_id ? "Cancel the run" : "Cancel the queued prompt",
  labels: ({ run, invocationId }) => runLabels(run, invocationId),
  ask({ run, invocationId }, prompt) {
    const value = { run_id: run.id, invocation_id: invocationId };
    if (invocationId !== run.invocation_id) {
      return prompt.confirm(["The run goes on."], [{ label: "Drop the Prompt", value }]);
    }
    return prompt.confirm([cancelEffect(run)], [{ label: "End the Run", value }]);
  },
  async readBack({ run, invocationId }, _, client) {
    const now = await client.call("runs::get", { run_id: run.id });
    const status = now.invocations.find(({ id }) => id === invocationId)?.status ?? now.status;
    if (status === "cancelled") return { done: `Cancelled ${runLabel(run)}` };
    if (now.status === "cancelling") return { pending: "the run has not ended yet" };
    return { failed: `it is ${isLive({ status }) ? "still " : ""}${RUN_STATES[status]}` };
  },
};

export const stopBackground: Mutation<"runs::cancel", Run> = {
  operation: "runs::cancel",
  title: () => "Stop the background work",
  labels: (run) => runLabels(run),
  ask({ id, background }, prompt) {
    const tasks = background.map((task) => oneLine(task)).join("\n");
    return prompt.confirm(
      [tasks, STOP_BACKGROUND_EFFECT],
      [{ label: "Stop It", value: { run_id: id } }],
    );
  },
  async readBack(run, _, client) {
    const { background } = await client.call("runs::get", { run_id: run.id });
    return background.length === 0
      ? { done: `Stopped the background work of ${runLabel(run)}` }
      : { pending: "it has not stopped yet" };
  },
};

async function wantsToSteer(run: Run, prompt: Prompt, client: Client): Promise<boolean> {
  const { abilities } = await client.call("runs::abilities", { run_id: run.id });
  if (!canBeSteered(run, abilities)) return false;
  return prompt.pick("The run is at work", [
    { label: "Queue", description: "for when this turn has ended", value: false },
    { label: "Steer", description: "the turn that is under way", value: true },
  ]);
}

/** A steered prompt opens no invocation, so only the transcript has it. */
async function wasSteered(client: Client, { run_id, prompt = "" }: RequestOf<"runs::resume">) {
  let after: number | undefined;
  for (;;) {
    const page = await client.call("runs::messages", { run_id, after, limit: 1_000 });
    for (const message of page.messages) {
      if (message.kind === "prompt" && message.steered && message.text === prompt) return true;
    }
    if (!page.more) return false;
    after = page.next;
  }
}

/** With `unsent`, it sends that prompt again and asks for no other. */
export const resume: Mutation<"runs::resume", { run: Run; unsent?: Invocation }> = {
  operation: "runs::resume",
  title: ({ unsent }) => (unsent ? "Send the prompt again" : "Resume the run"),
  labels: ({ run }) => runLabels(run),
  async ask({ run, unsent }, prompt, client) {
    const steer = !unsent && (await wantsToSteer(run, prompt, client));
    if (isLive(run) && !steer) prompt.note("the new prompt waits for this one to end");
    if (unsent) {
      const value = await resendRequest(client, run.id, unsent);
      return prompt.confirm([oneLine(promptSummary(unsent))], [{ label: "Send", value }]);
    }
    const step = isLive(run) ? null : progressOf(run);
    const ways = [
      { label: "Send a prompt", description: "and take none of the steps left", value: false },
      { label: `Go on from ${step}`, value: true },
    ];
    if (step && (await prompt.pick("The playbook has steps left", ways))) return { run_id: run.id };
    const text = "The next prompt";
    return {
      run_id: run.id,
      prompt: await prompt.type({ text, check: required("Type a prompt.") }),
      steer,
      prompt_only: true,
    };
  },
  async readBack({ run }, { request }, client) {
    if (request.steer) {
      const isThere = await wasSteered(client, request);
      return isThere
        ? { done: `Steered ${runLabel(run)}` }
        : { failed: "the run does not have the prompt" };
    }
    const now = await client.call("runs::get", { run_id: run.id });
    const added = now.invocations.slice(run.invocations.length);
    const own = added.findLast(({ prompt }) => !request.prompt || prompt === request.prompt);
    if (!own) return { failed: "the run does not have the prompt" };
    const verb = own.id === now.invocation_id ? "Resumed" : "Queued the prompt for";
    return { done: `${verb} ${runLabel(run)}` };
  },
};

export interface Asking {
  run: Run;
  request: PermissionRequest;
  /** The answer, if the user has chosen it already and only confirms it. */
  allow?: boolean;
}

type Answer = Pick<RequestOf<"runs::answer">, "allow" | "option_id">;

/** The most text that a dialog can show without hiding its buttons. */
const MAX_LINES = 16;
const MAX_CHARACTERS = 1200;
const MAX_ENDANGERED_FILES = 5;

function warningOf(request: PermissionRequest): string[] {
  const files = endangeredFiles(request);
  if (files.length === 0) return [];
  const listed = files
    .slice(0, MAX_ENDANGERED_FILES)
    .map((file) => `${oneLine(file.path)}, ${oneLine(byAuthors(file))}`);
  const hidden = files.length - listed.length;
  const rest = hidden > 0 ? [`The transcript lists ${count(hidden, "more file")}.`] : [];
  return [[endangeredWarning(request), ...listed, ...rest].join("\n")];
}

function detailsOf(request: PermissionRequest): string[] {
  const { title, diffs } = request;
  const { input, paths } = detailsBesideDiffs(request);
  const changed = (patch: string) => patch.slice(patch.indexOf("@@")).match(/^[-+].*/gm) ?? [];
  const whole = [
    title,
    ...(input && input !== title ? [input] : []),
    ...paths,
    ...diffs.flatMap(({ path, patch }) => [path, ...changed(patch)]),
  ].join("\n");
  // The warning about others' work needs the other half of the dialog.
  const share = request.endangers.length > 0 ? 0.5 : 1;
  const lines = whole.slice(0, share * MAX_CHARACTERS).split("\n");
  const shown = lines.slice(0, share * MAX_LINES).join("\n");
  const hidden = whole.length - shown.length;
  if (hidden > 0) {
    return [shown, `${count(hidden, "more character")} not shown. Read them in the transcript.`];
  }
  const isCut = diffs.some(({ truncated }) => truncated);
  return isCut ? [shown, "The change is not shown in full."] : [shown];
}

/** The first answer is the dialog's default, so a risky request always starts with Deny. */
function answersTo({ request, allow: chosen }: Asking): Choice<Answer>[] {
  const { isRisky, canAllow, others } = answersOf(request);
  const deny = { label: "Deny", value: { allow: false } };
  const label = isRisky ? "Allow Anyway" : "Allow";
  const allow = canAllow ? [{ label, value: { allow: true } }] : [];
  if (chosen === false) return [deny];
  if (chosen) return isRisky ? [deny, ...allow] : allow;
  return [
    ...(isRisky ? [deny, ...allow] : [...allow, deny]),
    ...others.map(({ id, name }) => ({ label: oneLine(name, 60), value: { option_id: id } })),
  ];
}

function verbOfAnswer({ allow }: Answer): string {
  if (allow === undefined) return "Answered";
  return allow ? "Allowed" : "Denied";
}

export const answer: Mutation<"runs::answer", Asking> = {
  operation: "runs::answer",
  title: () => "Answer the request",
  labels: ({ run }) => runLabels(run),
  async ask(asking, prompt) {
    const { run, request } = asking;
    const details = [...detailsOf(request), ...warningOf(request)];
    const chosen = await prompt.confirm(details, answersTo(asking));
    return { run_id: run.id, request_id: request.request_id, ...chosen };
  },
  async readBack({ run, request }, sent, client) {
    const now = await client.call("runs::get", { run_id: run.id });
    if (now.pending_permission?.request_id === request.request_id) {
      return { failed: "the run is still waiting for the answer" };
    }
    const verb = verbOfAnswer(sent.request);
    return { done: `${verb}: ${oneLine(request.title)}` };
  },
};
