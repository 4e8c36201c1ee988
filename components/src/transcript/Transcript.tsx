// Shows a run's prompts, replies and tool calls as they arrive.
import type { Invocation, Run } from "@sidebench/client";
import { canResume } from "@sidebench/client/display/runs";
import { escapeInvisible } from "@sidebench/client/display/terminal";
import { count } from "@sidebench/client/display/words";
import { ArrowDown } from "lucide-react";
import { Fragment, type MouseEvent, type ReactNode } from "react";
import type { Entry } from "./entries";
import { EntryView } from "./EntryView";
import { Prompt } from "./Prompt";
import { placeUnsent, UnsentPrompt } from "./UnsentPrompt";
import { useAutoScroll } from "./use-auto-scroll";

const NONE: Entry[] = [];

interface Props {
  run: Run;
  /** Undefined until the first page of messages is read. */
  entries: Entry[] | undefined;
  /** The error that stopped further messages from being read. */
  error?: string | null;
  /** Sends a prompt that was not sent. It is absent if the user may only read. */
  onResend?: (invocation: Invocation) => void;
  /** Takes a queued prompt out of the queue. It is absent if the user may only read. */
  onTakeBack?: (invocation: Invocation) => void;
  /** What comes after the last entry. */
  children: ReactNode;
}

export function Transcript({ run, entries, error, onResend, onTakeBack, children }: Props) {
  const all = entries ?? NONE;
  const { scroller, start, end, ...view } = useAutoScroll(all);
  const statuses = new Map(run.invocations.map(({ id, status }) => [id, status]));
  const queued = run.invocations.filter(
    ({ id, status }) =>
      status === "queued" &&
      !all.some(({ kind, invocation_id }) => kind === "prompt" && invocation_id === id),
  );

  const unsent = placeUnsent(run, all);

  function unsentBefore(entry: Entry | undefined) {
    const resend = canResume(run) ? onResend : undefined;
    return unsent
      .filter(({ before }) => before === entry)
      .map(({ invocation }) => (
        <UnsentPrompt
          key={invocation.id}
          runId={run.id}
          invocation={invocation}
          onResend={resend}
        />
      ));
  }

  function queuedPrompt(invocation: Invocation) {
    const { id, prompt } = invocation;
    return (
      <Prompt key={id} runId={run.id} text={prompt ?? ""} extras={invocation} status="queued">
        {/* The current invocation goes only with its run. */}
        {onTakeBack && id !== run.invocation_id && (
          <button className="button" onClick={() => onTakeBack(invocation)}>
            Take back
          </button>
        )}
      </Prompt>
    );
  }

  function statusOf({ kind, invocation_id }: Entry): Run["status"] {
    // A playbook's prompts share one invocation, so its failure must not mark each of them as
    // failed.
    if (kind === "prompt" && run.playbook !== null) return "completed";
    return statuses.get(invocation_id) ?? run.status;
  }

  // Stops auto-scrolling when the user expands an entry, so that it stays in view.
  function holdOnOpening({ target }: MouseEvent) {
    if (target instanceof Element && target.closest("[aria-expanded=false]")) view.hold();
  }

  return (
    <div className="transcript-frame">
      <div
        className="transcript"
        role="region"
        aria-label="Transcript"
        tabIndex={0}
        ref={scroller}
        onScroll={view.onScroll}
        onClickCapture={holdOnOpening}
      >
        <div className="entries">
          {run.command !== null && (
            <article className="prompt" aria-label="Command">
              <code className="as-typed">{escapeInvisible(run.command)}</code>
            </article>
          )}
          {start > 0 && (
            <button className="button" onClick={view.showEarlier}>
              {count(start, "earlier entry", "earlier entries")}
            </button>
          )}
          {all.slice(start, end).map((entry) => (
            <Fragment key={entry.key}>
              {unsentBefore(entry)}
              <EntryView entry={entry} status={statusOf(entry)} />
            </Fragment>
          ))}
          {end < all.length && (
            <button className="button" onClick={view.showLater}>
              {count(all.length - end, "later entry", "later entries")}
            </button>
          )}
          {error && <p className="error-text">{error}</p>}
          {entries?.length === 0 && !["launched", "proxied"].includes(run.kind) && (
            <p className="muted">
              This run reports no transcript. Review it to see what it changed.
            </p>
          )}
          {entries && children}
          {entries && unsentBefore(undefined)}
          {entries && queued.map(queuedPrompt)}
        </div>
      </div>
      {!view.following && (
        <button className="button to-latest" onClick={view.follow}>
          <ArrowDown size={13} /> Latest
        </button>
      )}
    </div>
  );
}
