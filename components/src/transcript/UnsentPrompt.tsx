// A prompt that never reached the agent, and where it belongs in a transcript.
import type { Invocation, Run } from "@sidebench/client";
import { unsentPrompts } from "@sidebench/client/display/unsent";
import type { Entry } from "./entries";
import { Prompt } from "./Prompt";

/** Each unsent prompt, with the first entry of a later invocation if there is one. */
export function placeUnsent(run: Run, entries: Entry[]) {
  return unsentPrompts(run).map((invocation) => {
    const later = run.invocations.slice(run.invocations.indexOf(invocation) + 1);
    const ids = new Set(later.map(({ id }) => id));
    return { invocation, before: entries.find(({ invocation_id }) => ids.has(invocation_id)) };
  });
}

interface Props {
  runId: string;
  invocation: Invocation;
  onResend?: (invocation: Invocation) => void;
}

export function UnsentPrompt({ runId, invocation, onResend }: Props) {
  return (
    <Prompt runId={runId} text={invocation.prompt ?? ""} extras={invocation} status="unsent">
      {onResend && (
        <button className="button" onClick={() => onResend(invocation)}>
          Send again
        </button>
      )}
    </Prompt>
  );
}
