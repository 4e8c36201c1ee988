// The one way in which this half changes anything: pin the subject, ask, act, and read it back.
import { setTimeout as sleep } from "node:timers/promises";
import type { Client, OperationId, ReplyOf, RequestOf } from "@sidebench/client";
import { sentence } from "@sidebench/client/display/words";
import { report, type Offer, type Person, type Prompt } from "./person";

/** What the subject's state says. `pending` is asked again, and is a failure if it lasts. */
export type Verdict = { done: string } | { failed: string } | { pending: string };

export interface Mutation<Id extends OperationId, Subject> {
  operation: Id;
  /** An imperative, such as "Cancel the run". */
  title: (subject: Subject) => string;
  /** What the row said, for every prompt to repeat. */
  labels: (subject: Subject) => string[];
  /** May read, but changes nothing. */
  ask: (subject: Subject, prompt: Prompt, client: Client) => Promise<RequestOf<Id>>;
  readBack: (subject: Subject, sent: Sent<Id>, client: Client) => Promise<Verdict>;
}

interface Sent<Id extends OperationId> {
  request: RequestOf<Id>;
  reply: ReplyOf<Id>;
}

export interface Actor {
  client: Client;
  person: Person;
  /** Waits between two read-backs. */
  pause?: () => Promise<void>;
}

const PAUSE_MS = 250;
/** 20 s. The daemon gives an agent 5 s to stop, and then ends its processes. */
const MOST_READS = 80;

/**
 * Resolves to the reply only if the subject's state confirms it. `offer` is shown with that success.
 * Every other ending has been told to the person.
 */
export async function mutate<Id extends OperationId, Subject>(
  { client, person, pause = () => sleep(PAUSE_MS) }: Actor,
  mutation: Mutation<Id, Subject>,
  displayed: Subject,
  offer?: (reply: ReplyOf<Id>, request: RequestOf<Id>) => Offer | undefined,
): Promise<ReplyOf<Id> | undefined> {
  const subject = structuredClone(displayed);
  const title = mutation.title(subject);
  const prompt = person.prompt(title, mutation.labels(subject));
  const failure = `Could not ${title.charAt(0).toLowerCase()}${title.slice(1)}`;
  let sent: Sent<Id> | undefined;

  async function readBack(sent: Sent<Id>): Promise<Verdict> {
    for (let reads = 1; ; reads++) {
      const verdict = await mutation.readBack(subject, sent, client);
      if (!("pending" in verdict) || reads === MOST_READS) return verdict;
      await pause();
    }
  }

  try {
    const request = await mutation.ask(subject, prompt, client);
    const { reply, verdict } = await person.during(title, async () => {
      sent = { request, reply: await client.call(mutation.operation, request) };
      return { reply: sent.reply, verdict: await readBack(sent) };
    });
    if ("done" in verdict) {
      prompt.forgetAnswers();
      person.tell(sentence(verdict.done), offer?.(reply, request));
      return reply;
    }
    const state = "failed" in verdict ? verdict.failed : verdict.pending;
    person.warn(`${failure}. The daemon accepted it, but ${sentence(state)}`);
  } catch (error) {
    const outcome = sent ? `${title}: the daemon accepted it, but it is not confirmed` : failure;
    report(person, error, `${outcome}: `);
  }
  return undefined;
}
