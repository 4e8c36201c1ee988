// What is sent from a transcript's own forms. The form is the prompt, so these ask nothing more.
import {
  promptFields,
  type Draft,
  type Invocation,
  type Question,
  type Run,
} from "@sidebench/client";
import { answerOf, type Entries } from "@sidebench/client/display/questions";
import { runLabels } from "../display/labels";
import type { Mutation } from "./mutate";
import { cancel, resume } from "./runs";

export const sendPrompt: Mutation<"runs::resume", { run: Run; draft: Draft; steer: boolean }> = {
  ...resume,
  title: ({ steer }) => (steer ? "Steer the turn" : "Send the prompt"),
  ask: ({ run, draft, steer }) =>
    Promise.resolve({ run_id: run.id, ...promptFields(draft), steer, prompt_only: true }),
};

export const takeBack: Mutation<"runs::cancel", { run: Run; invocationId: Invocation["id"] }> = {
  ...cancel,
  title: () => "Take back the prompt",
  ask: ({ run, invocationId }) => Promise.resolve({ run_id: run.id, invocation_id: invocationId }),
};

interface Answering {
  run: Run;
  question: Question;
  /** Null declines. */
  entries: Entries | null;
}

export const answerQuestion: Mutation<"runs::answer", Answering> = {
  operation: "runs::answer",
  title: ({ entries }) => (entries ? "Answer the question" : "Decline the question"),
  labels: ({ run }) => runLabels(run),
  ask: ({ run, question, entries }) =>
    Promise.resolve({ run_id: run.id, ...answerOf(question, entries) }),
  async readBack({ run, question }, _, client) {
    const now = await client.call("runs::get", { run_id: run.id });
    return now.pending_question?.request_id === question.request_id
      ? { failed: "the run is still waiting for the answer" }
      : { done: "Answered" };
  },
};
