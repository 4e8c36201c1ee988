// Shows a run's status and transcript. Its buttons send actions to the extension, which carries them
// out.
import type { Author, Invocation, MessageOf, PermissionRequest, Run } from "@sidebench/client";
import { answersOf } from "@sidebench/client/display/permission";
import {
  authorOfRun,
  canCommit,
  canResume,
  filesWritten,
  hasChanges,
  isLive,
  nameOfRun,
  progressOf,
  reviewLabel,
  RUN_STATES,
  usageLabel,
  whyNoPrompt,
} from "@sidebench/client/display/runs";
import { escapeInvisible } from "@sidebench/client/display/terminal";
import { awaitsApply, executorLabel } from "@sidebench/client/display/worktrees";
import {
  BackgroundWork,
  EndangeredWork,
  HostContext,
  RequestDetails,
  RunEnding,
  StatusIcon,
  Transcript,
  WorkTag,
  type Entry,
  type Host,
} from "@sidebench/components";
import { useMemo, type CSSProperties } from "react";
import type { Action, TranscriptState } from "../src/client/transcript/protocol";
import { FollowUp, OpenQuestion, READ_ONLY } from "./Conversation";
import { act, ask } from "./editor";

export function RunView({
  run,
  entries,
  warning,
  canSteer,
  isReadOnly,
  abilities,
  colours = [],
}: TranscriptState & { entries?: Entry[] }) {
  const root = run?.root ?? "";
  const host = useMemo<Host>(
    () => ({
      root,
      openFile: (path, line) => act({ type: "open", path, line }),
      readAttachment,
      ReverseRepairButton: canSteer ? ReverseRepairButton : () => null,
    }),
    [root, canSteer],
  );
  const authorStyle = (author: Author) => styleOf(author, new Map(colours));
  return (
    <HostContext value={host}>
      <div className="pane run" style={run && authorStyle(authorOfRun(run))}>
        {warning ? (
          <p className="banner warning" role="alert">
            {warning}
          </p>
        ) : (
          run && <Header run={run} canSteer={canSteer} />
        )}
        {run && (
          <Transcript
            run={run}
            entries={entries}
            onResend={canSteer ? resend : undefined}
            onTakeBack={canSteer ? takeBack : undefined}
          >
            <RunEnding run={run} />
          </Transcript>
        )}
        {run?.kind === "proxied" && <p className="muted no-prompt">{whyNoPrompt(run)}</p>}
        {!warning && run?.pending_permission && (
          <Request request={run.pending_permission} canSteer={canSteer} authorStyle={authorStyle} />
        )}
        {run?.pending_question && (
          <OpenQuestion
            key={run.pending_question.request_id}
            run={run}
            question={run.pending_question}
            isReady={canSteer}
            isReadOnly={isReadOnly}
          />
        )}
        {run && <BackgroundWork run={run} onStop={canSteer ? stopBackground : undefined} />}
        {run && canResume(run) && !isReadOnly && <FollowUp run={run} abilities={abilities} />}
      </div>
    </HostContext>
  );
}

function resend({ id }: Invocation): void {
  act({ type: "resend", invocationId: id });
}

function takeBack({ id }: Invocation): void {
  act({ type: "takeBack", invocationId: id });
}

function stopBackground(): void {
  act({ type: "stopBackground" });
}

function readAttachment(_runId: string, attachmentId: string): Promise<string | null> {
  return ask({ type: "attachment", attachmentId });
}

function styleOf({ kind, name }: Author, colours: Map<string, string>): CSSProperties {
  const id = kind === "run" ? colours.get(name) : undefined;
  const other = kind === "person" ? "var(--accent)" : "var(--muted)";
  return { "--author": id ? `var(--vscode-${id.replace(".", "-")})` : other } as CSSProperties;
}

function Button({ label, action, tone = "" }: { label: string; action: Action; tone?: string }) {
  return (
    <button className={`button ${tone}`} onClick={() => act(action)}>
      {label}
    </button>
  );
}

function ReverseRepairButton({ repair: { undo_id, path } }: { repair: MessageOf<"repair"> }) {
  return <Button label="Reverse…" action={{ type: "reverse", undoId: undo_id, path }} />;
}

function Header({ run, canSteer }: { run: Run; canSteer: boolean }) {
  const written = filesWritten(run);
  const hasStepsLeft = !isLive(run) && progressOf(run) !== null;
  const facts = [executorLabel(run), progressOf(run), usageLabel(run.usage)]
    .filter(Boolean)
    .join(" · ");
  return (
    <header className="pane-header">
      <span className="author">{nameOfRun(run)}</span>
      <span className="run-status" role="status" aria-label="Status">
        <StatusIcon status={run.status} />
        {RUN_STATES[run.status]}
      </span>
      <WorkTag work={run.work} />
      <span className="muted clip grow facts">{facts}</span>
      {hasChanges(run) && <Button label={reviewLabel("Diff", run)} action={{ type: "changes" }} />}
      {canSteer && awaitsApply(run) && (
        <Button label="Apply…" tone="primary" action={{ type: "apply" }} />
      )}
      {canSteer && canCommit(run) && <Button label="Commit…" action={{ type: "commit" }} />}
      {canSteer && written > 0 && <Button label="Undo…" action={{ type: "undo" }} />}
      {canSteer && canResume(run) && hasStepsLeft && (
        <Button label="Resume…" action={{ type: "resume" }} />
      )}
      {canSteer && isLive(run) && run.status !== "cancelling" && (
        <Button label="Cancel…" action={{ type: "cancel", invocationId: run.invocation_id }} />
      )}
    </header>
  );
}

interface RequestProps {
  request: PermissionRequest;
  canSteer: boolean;
  authorStyle: (author: Author) => CSSProperties;
}

function Request({ request, canSteer, authorStyle }: RequestProps) {
  const { request_id: requestId, title } = request;
  const { isRisky, canAllow, others } = answersOf(request);
  const answer = (allow?: boolean): Action => ({ type: "answer", requestId, allow });
  return (
    <section className="permission" aria-label="Permission">
      <header role="alert">
        <StatusIcon status="waiting" />
        <p>
          It asks: <strong>{escapeInvisible(title)}</strong>
        </p>
      </header>
      <RequestDetails request={request} />
      <EndangeredWork request={request} authorStyle={authorStyle} />
      {!canSteer && <p className="muted">{READ_ONLY}</p>}
      {canSteer && (
        <div className="buttons">
          {canAllow && !isRisky && <Button label="Allow…" tone="primary" action={answer(true)} />}
          <Button label="Deny…" tone={isRisky ? "primary" : ""} action={answer(false)} />
          {canAllow && isRisky && (
            <Button label="Allow anyway…" tone="danger" action={answer(true)} />
          )}
          {others.some(({ kind }) => kind.endsWith("_always")) && (
            <Button label="Other answers…" action={answer()} />
          )}
        </div>
      )}
    </section>
  );
}
