// The prompts that were queued for a run, and never reached its agent because the run ended first.
import type { Invocation, Run } from "../index";
import { attachmentLabel } from "./attachments";
import { isLive } from "./runs";

/** A prompt that has been queued again since is left out. */
export function unsentPrompts({ invocations, playbook }: Run): Invocation[] {
  const unsent: Invocation[] = [];
  for (const [index, invocation] of invocations.entries()) {
    if (invocation.has_started || isLive(invocation)) continue;
    // A playbook's first prompt is only an addition to one of its steps.
    if (playbook !== null && index === 0) continue;
    if (isBlank(invocation)) continue;
    const later = invocations.slice(index + 1);
    if (!later.some((other) => contentOf(other) === contentOf(invocation))) unsent.push(invocation);
  }
  return unsent;
}

function isBlank({ prompt, comments = [], attachments = [] }: Invocation): boolean {
  return !prompt && comments.length + attachments.length === 0;
}

/** Attachments are compared by name, because each sending stores them under new ids. */
function contentOf({ prompt, comments = [], attachments = [] }: Invocation): string {
  return JSON.stringify([prompt?.trim() ?? "", comments, attachments.map(attachmentLabel).sort()]);
}
