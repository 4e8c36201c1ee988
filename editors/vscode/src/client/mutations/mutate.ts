// Runs every change that the client half makes: copy the subject, ask the user, call the daemon,
// read the result back.
import { setTimeout as sleep } from "node:timers/promises";
import {
  hasCode,
  type Client,
  type OperationId,
  type ReplyOf,
  type RequestOf,
} from "@sidebench/client";
import { sentence } from "@sidebench/client/display/words";
import { report, type Offer, type Prompt, type Ui } from "./ui";

/** What reading the subject back showed. `pending` is retried, and is a failure if it lasts. */
export type ReadBackResult = { done: string } | { failed: string } | { pending: string };

export interface Mutation<Id extends OperationId, Subject> {
  operation: Id;
  /** An imperative, such as "Cancel the run". */
  title: (subject: Subject) => string;
  /** The labels of the subject's row, which every prompt repeats. */
  labels: (subject: Subject) => string[];
  /** Asks the user, and builds the request. It may read from the daemon, but changes nothing. */
  ask: (subject: Subject, prompt: Prompt, client: Client) => Promise<RequestOf<Id>>;
  readBack: (subject: Subject, sent: Sent<Id>, client: Client) => Promise<ReadBackResult>;
  /** If set, a request that is refused as `stale` is asked about again, with this note. */
  whenStale?: string;
}

interface Sent<Id extends OperationId> {
  request: RequestOf<Id>;
  reply: ReplyOf<Id>;
}

export interface MutationContext {
  client: Client;
  ui: Ui;
  /** Waits between two read-backs. */
  pause?: () => Promise<void>;
}

const PAUSE_MS = 250;
/** This allows 20 s. The daemon gives an agent 5 s to stop, and then ends its processes. */
const MAX_READS = 80;

/**
 * Resolves to the reply only if reading back confirms it. `offer` adds a button to that success.
 * Any other outcome is reported to the user.
 */
export async function mutate<Id extends OperationId, Subject>(
  { client, ui, pause = () => sleep(PAUSE_MS) }: MutationContext,
  mutation: Mutation<Id, Subject>,
  displayed: Subject,
  offer?: (reply: ReplyOf<Id>, request: RequestOf<Id>) => Offer | undefined,
): Promise<ReplyOf<Id> | undefined> {
  const subject = structuredClone(displayed);
  const title = mutation.title(subject);
  const prompt = ui.prompt(title, mutation.labels(subject));
  const failure = `Could not ${title.charAt(0).toLowerCase()}${title.slice(1)}`;
  let sent: Sent<Id> | undefined;

  async function readBack(sent: Sent<Id>): Promise<ReadBackResult> {
    for (let reads = 1; ; reads++) {
      const result = await mutation.readBack(subject, sent, client);
      if (!("pending" in result) || reads === MAX_READS) return result;
      await pause();
    }
  }

  async function askAndSend(isAgain = false): Promise<Sent<Id> & { verdict: ReadBackResult }> {
    const request = await mutation.ask(subject, prompt, client);
    try {
      return await ui.during(title, async () => {
        sent = { request, reply: await client.call(mutation.operation, request) };
        return { ...sent, verdict: await readBack(sent) };
      });
    } catch (error) {
      if (sent || !mutation.whenStale || !hasCode(error, "stale")) throw error;
      if (!isAgain) prompt.note(mutation.whenStale);
      return askAndSend(true);
    }
  }

  try {
    const { request, reply, verdict } = await askAndSend();
    if ("done" in verdict) {
      prompt.forgetAnswers();
      ui.tell(sentence(verdict.done), offer?.(reply, request));
      return reply;
    }
    const state = "failed" in verdict ? verdict.failed : verdict.pending;
    ui.warn(`${failure}. The daemon accepted it, but ${sentence(state)}`);
  } catch (error) {
    const outcome = sent ? `${title}: the daemon accepted it, but it is not confirmed` : failure;
    report(ui, error, `${outcome}: `);
  }
  return undefined;
}

/**
 * For a form that shows the outcome itself. There is no notification, and a failure is thrown. It
 * resolves to undefined only if the user backs out.
 */
export async function mutateInPlace<Id extends OperationId, Subject>(
  context: MutationContext,
  mutation: Mutation<Id, Subject>,
  subject: Subject,
): Promise<ReplyOf<Id> | undefined> {
  const failures: string[] = [];
  const ui: Ui = {
    prompt: (title, labels) => context.ui.prompt(title, labels),
    during: (title, work) => context.ui.during(title, work),
    tell: () => {},
    warn: (failure) => failures.push(failure),
  };
  const reply = await mutate({ ...context, ui }, mutation, subject);
  if (failures.length > 0) throw new Error(failures.join(" "));
  return reply;
}
