// The prompts that were queued for a run, and never reached its agent because the run ended first.
import type { Invocation, RequestOf, Run } from "../index";
import { isLive } from "./runs";

/** A prompt that has been queued again since is left out. */
export function unsentPrompts({ invocations, playbook }: Run): Invocation[] {
  const unsent: Invocation[] = [];
  for (const [index, invocation] of invocations.entries()) {
    if (invocation.has_started || isLive(invocation)) continue;
    // A playbook's first prompt is only an addition to one of its steps.
    if (playbook !== null && index === 0) continue;
    if (!invocation.prompt && !invocation.comments?.length) continue;
    const later = invocations.slice(index + 1);
    if (!later.some((other) => contentOf(other) === contentOf(invocation))) unsent.push(invocation);
  }
  return unsent;
}

export function resendRequest(
  run: Run,
  { prompt, comments }: Invocation,
): RequestOf<"runs::resume"> {
  return { run_id: run.id, prompt: prompt ?? "", comments, prompt_only: true };
}

function contentOf({ prompt, comments = [] }: Invocation): string {
  return JSON.stringify([prompt ?? "", comments]);
}
