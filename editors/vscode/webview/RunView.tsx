// Shows a run's status and transcript. Each button sends an action to the extension, which asks the
// user.
import type { MessageOf, PermissionRequest, Run } from "@sidebench/client";
import { answersOf } from "@sidebench/client/display/permission";
import {
  canResume,
  filesWritten,
  hasChanges,
  isLive,
  nameOfRun,
  progressOf,
  reviewLabel,
  RUN_STATES,
  usageLabel,
} from "@sidebench/client/display/runs";
import { escapeInvisible } from "@sidebench/client/display/terminal";
import { awaitsApply, executorLabel } from "@sidebench/client/display/worktrees";
import {
  HostContext,
  RequestDetails,
  RunEnding,
  StatusIcon,
  Transcript,
  type Entry,
  type Host,
} from "@sidebench/components";
import { useMemo, type CSSProperties } from "react";
import type { Action, TranscriptState } from "../src/client/transcript/protocol";
import { editor } from "./editor";

export function RunView({
  run,
  entries,
  warning,
  canSteer,
  colour,
}: TranscriptState & { entries?: Entry[] }) {
  const root = run?.root ?? "";
  const host = useMemo<Host>(
    () => ({
      root,
      openFile: (path, line) => editor.postMessage({ type: "open", path, line }),
      ReverseRepairButton: canSteer ? ReverseRepairButton : () => null,
    }),
    [root, canSteer],
  );
  const style = { "--author": `var(--vscode-${colour?.replace(".", "-")})` } as CSSProperties;
  return (
    <HostContext value={host}>
      <div className="pane run" style={style}>
        {warning ? (
          <p className="banner warning" role="alert">
            {warning}
          </p>
        ) : (
          run && <Header run={run} canSteer={canSteer} />
        )}
        {run && (
          <Transcript run={run} entries={entries}>
            <RunEnding run={run} />
          </Transcript>
        )}
        {!warning && run?.pending_permission && (
          <Request request={run.pending_permission} canSteer={canSteer} />
        )}
      </div>
    </HostContext>
  );
}

function Button({ label, action, tone = "" }: { label: string; action: Action; tone?: string }) {
  return (
    <button className={`button ${tone}`} onClick={() => editor.postMessage(action)}>
      {label}
    </button>
  );
}

function ReverseRepairButton({ repair: { undo_id, path } }: { repair: MessageOf<"repair"> }) {
  return <Button label="Reverse…" action={{ type: "reverse", undoId: undo_id, path }} />;
}

function Header({ run, canSteer }: { run: Run; canSteer: boolean }) {
  const written = filesWritten(run);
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
      <span className="muted clip grow facts">{facts}</span>
      {hasChanges(run) && <Button label={reviewLabel("Diff", run)} action={{ type: "changes" }} />}
      {canSteer && awaitsApply(run) && (
        <Button label="Apply…" tone="primary" action={{ type: "apply" }} />
      )}
      {canSteer && written > 0 && <Button label="Undo…" action={{ type: "undo" }} />}
      {canSteer && canResume(run) && <Button label="Resume…" action={{ type: "resume" }} />}
      {canSteer && isLive(run) && run.status !== "cancelling" && (
        <Button label="Cancel…" action={{ type: "cancel", invocationId: run.invocation_id }} />
      )}
    </header>
  );
}

function Request({ request, canSteer }: { request: PermissionRequest; canSteer: boolean }) {
  const { request_id: requestId, title, options } = request;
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
      {!canSteer && <p className="muted">This editor can only read. Answer in Sidebench's page.</p>}
      {canSteer && (
        <div className="buttons">
          {answersOf(request).canAllow && (
            <Button label="Allow…" tone="primary" action={answer(true)} />
          )}
          <Button label="Deny…" action={answer(false)} />
          {options.some(({ kind }) => kind.endsWith("_always")) && (
            <Button label="Other answers…" action={answer()} />
          )}
        </div>
      )}
    </section>
  );
}
