// One run: its transcript, what it waits for, and the box for the next prompt.
import type { Run } from "@sidebench/client";
import { PERMISSIONS } from "@sidebench/client/display/launch";
import {
  authorOfRun,
  canResume,
  isLive,
  progressOf,
  reviewLabel,
  RUN_STATES,
  usageLabel,
  whyNoPrompt,
} from "@sidebench/client/display/runs";
import { explain } from "@sidebench/client/display/words";
import { isDiscarded } from "@sidebench/client/display/worktrees";
import { BackgroundWork, RunEnding, StatusIcon, Transcript, WorkTag } from "@sidebench/components";
import { useRef } from "react";
import { AuthorName } from "../../shared/authors/AuthorName";
import { authorStyle } from "../../shared/authors/authors";
import { withShortcut } from "../../shared/lib/shortcuts";
import { LoadFailure } from "../../shared/ui/LoadFailure";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { useTabFocus } from "../../shared/workspace/tab-hooks";
import { useRun } from "../../shared/workspace/use-operation";
import { useWorkState } from "../../shared/workspace/use-work";
import { OpenIn } from "../ide/OpenIn";
import { RunHost } from "../worktrees/RunHost";
import { WorktreeBar } from "../worktrees/WorktreeBar";
import { cancelRun, resend, stopBackground, takeBack } from "./actions";
import { FollowUp } from "./FollowUp";
import { PermissionPrompt } from "./PermissionPrompt";
import { QuestionPrompt } from "./QuestionPrompt";
import { RunOutline } from "./RunOutline";
import { useTranscript } from "./use-transcript";

interface Props {
  /** Focuses the permission request or the question when the tab opens. */
  atRequest?: boolean;
}

export function RunPane({ runId, atRequest }: Props & { runId: string }) {
  const { data, error } = useRun(runId);
  if (data) {
    return (
      <RunHost key={runId} run={data}>
        <RunView run={data} atRequest={atRequest} />
      </RunHost>
    );
  }
  return error && <LoadFailure error={error} />;
}

function RunView({ run, atRequest }: Props & { run: Run }) {
  const workspace = useWorkspace();
  const pane = useRef<HTMLDivElement>(null);
  const find = (selector: string) => pane.current?.querySelector<HTMLElement>(selector);
  const focusInput = () => (find(".follow-up textarea") ?? find(".transcript"))?.focus();
  useTabFocus(() => {
    const prompt = atRequest && find(".permission");
    if (prompt) prompt.focus();
    else focusInput();
  });
  // The form that had the focus is about to go, or has gone.
  function focusIfLost() {
    if (document.activeElement?.matches("body, .question, .question *")) focusInput();
  }
  const { entries, error } = useTranscript(run.id);
  const { pending_permission: request, pending_question: question } = run;

  return (
    <div className="pane run" style={authorStyle(authorOfRun(run))} ref={pane}>
      <Header run={run} />
      <WorktreeBar run={run} />
      <RunOutline run={run} />
      <Transcript
        run={run}
        entries={entries}
        error={error && explain(error)}
        onResend={(unsent) => reportFailure(resend(workspace, run, unsent))}
        onTakeBack={(queued) => reportFailure(takeBack(workspace, run, queued).then(focusInput))}
      >
        <RunEnding run={run} />
      </Transcript>
      {request && (
        <PermissionPrompt
          key={request.request_id}
          run={run}
          request={request}
          onAnswer={() => find(".transcript")?.focus()}
        />
      )}
      {question && (
        <QuestionPrompt
          key={question.request_id}
          run={run}
          question={question}
          onAnswered={focusIfLost}
        />
      )}
      <BackgroundWork run={run} onStop={() => reportFailure(stopBackground(workspace, run))} />
      {canResume(run) ? <FollowUp run={run} /> : <p className="key-hints">{whyNoPrompt(run)}</p>}
    </div>
  );
}

function Header({ run }: { run: Run }) {
  const workspace = useWorkspace();
  const work = useWorkState(run.id);
  const facts = [
    progressOf(run),
    !run.worktree && "In the workspace",
    run.permissions && PERMISSIONS[run.permissions],
    usageLabel(run.usage),
  ];
  return (
    <header className="pane-header">
      <AuthorName author={authorOfRun(run)} />
      <span className="run-status" role="status" aria-label="Status">
        <StatusIcon status={run.status} />
        {RUN_STATES[run.status]}
      </span>
      <WorkTag work={work} />
      <span className="muted clip grow facts">{facts.filter(Boolean).join(" · ")}</span>
      {!isDiscarded(run) && <OpenIn target={{ runId: run.id }} />}
      <button
        className="button"
        onClick={() => workspace.tabs.show({ kind: "review", runId: run.id })}
      >
        {reviewLabel("Review", run)}
      </button>
      {isLive(run) && (
        <button
          className="button danger"
          title={withShortcut("Cancel the run", "cancel")}
          disabled={run.status === "cancelling"}
          onClick={() => reportFailure(cancelRun(workspace, run))}
        >
          Cancel
        </button>
      )}
    </header>
  );
}
