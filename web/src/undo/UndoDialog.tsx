// The preview of an undo: its patch, what it would keep and why, and the questions that it raises.
import type { UndoneFile, UndoReport, WorkspaceClient } from "@sidebench/client";
import { isLive, nameOfRun } from "@sidebench/client/display/runs";
import { forecast, OUTCOMES, REASONS } from "@sidebench/client/display/undo";
import { count } from "@sidebench/client/display/words";
import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { useRun } from "../daemon/use-operation";
import { PatchTable } from "../diff/PatchView";
import { submitOnChord } from "../lib/keys";
import { Failure } from "../ui/Failure";
import { DialogButtons, Form } from "../ui/Form";
import { Modal } from "../ui/Modal";
import { PathLabel } from "../ui/Text";
import { useWorkspace } from "../workspace/context";
import { send, type Consent, type Plan } from "./plan";

const FILES_AT_ONCE = 50;

interface Props {
  plan: Plan;
  onDone: (api: WorkspaceClient, report: UndoReport) => void;
  onCancel: () => void;
}

export function UndoDialog({ plan, onDone, onCancel }: Props) {
  const { api } = useWorkspace();
  const [consent, setConsent] = useState<Consent>({});
  const dryRun = useQuery({
    queryKey: ["journal::undo", plan, consent],
    queryFn: () => send(api, plan, { ...consent, dry_run: true }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const run = useRun(plan.verb === "Restore" ? null : plan.selection.run_id);
  const live = run.data !== undefined && isLive(run.data);
  const sending = useMutation({
    mutationFn: () => send(api, plan, { ...consent, cancel: live, dry_run: false }),
    onSuccess: (report) => onDone(api, report),
  });

  const report = dryRun.data;
  // A file that is already as the undo would leave it is of no interest.
  const files =
    report?.files.filter(({ changed, outcome }) => changed || outcome !== "reverted") ?? [];
  const error = dryRun.error ?? sending.error;
  const ready =
    files.some(({ changed }) => changed) && !dryRun.isPlaceholderData && !sending.isPending;

  function question(name: keyof Consent, reason: UndoneFile["reasons"][number], text: ReactNode) {
    const raised = files.some(({ reasons }) => reasons.includes(reason));
    if (plan.verb === "Restore" || !(raised || name in consent)) return null;
    return (
      <label>
        <input
          type="checkbox"
          checked={consent[name] ?? false}
          onChange={({ target }) => setConsent({ ...consent, [name]: target.checked })}
        />
        <span>{text}</span>
      </label>
    );
  }

  return (
    <Modal className="dialog undo" aria-label={plan.title} onDismiss={onCancel}>
      <Form
        onSubmit={() => {
          if (ready) sending.mutate();
        }}
        onKeyDown={submitOnChord}
      >
        <h2>{plan.title}</h2>
        <p role="status">
          {report ? describe(plan, { ...report, files }) : !error && "Working out what changes…"}
          {report &&
            report.root !== api.root &&
            " This is in the run's worktree, not the workspace."}
        </p>
        <Files files={files} />
        {question(
          "include_inferred",
          "inferred",
          <>
            Include the inferred changes.{" "}
            <span className="muted">Check above that none of them is yours.</span>
          </>,
        )}
        {question(
          "force",
          "changed_since",
          <>
            {plan.verb} also what was changed later.{" "}
            <span className="warning-text">The later changes there are lost, even yours.</span>
          </>,
        )}
        {live && (
          <p className="warning-text">
            {nameOfRun(run.data)} is still running. Undoing its work ends the run first.
          </p>
        )}
        <Failure error={error} />
        <DialogButtons onCancel={onCancel}>
          <button className="button primary" title="Ctrl+Enter" disabled={!ready}>
            {live ? "End the run and undo" : plan.verb}
          </button>
        </DialogButtons>
      </Form>
    </Modal>
  );
}

function describe({ verb }: Plan, report: UndoReport): string {
  if (report.files.length > 0) return forecast(report);
  return verb === "Restore"
    ? "This change dropped no line of anyone else's that is still missing."
    : `There is nothing left to ${verb.toLowerCase()}.`;
}

function Files({ files }: { files: UndoneFile[] }) {
  const [shown, setShown] = useState(FILES_AT_ONCE);
  // What is kept comes first, since that is what the person would not expect.
  const whole = (file: UndoneFile) => Number(file.outcome === "reverted");
  const sorted = files.toSorted((a, b) => whole(a) - whole(b));
  return (
    <div className="patch" tabIndex={0} role="group" aria-label="What changes">
      {sorted.slice(0, shown).map((file) => (
        <section key={file.path} aria-label={file.path}>
          <header className="file-header">
            <PathLabel path={file.path} />
            {file.moved_to !== null && <span className="clip">will move to {file.moved_to}</span>}
            {file.deleted && <span className="error-text">will be deleted</span>}
          </header>
          {OUTCOMES[file.outcome] && (
            <p className="kept-note">
              <strong>{OUTCOMES[file.outcome]}.</strong>{" "}
              {file.reasons.map((reason) => REASONS[reason]).join(" ")}
            </p>
          )}
          {file.changed && (
            <PatchTable patch={file.patch} whenEmpty="There are no lines to show." />
          )}
        </section>
      ))}
      {files.length > shown && (
        <button type="button" className="button more" onClick={() => setShown(shown * 2)}>
          {count(files.length - shown, "more file")}
        </button>
      )}
    </div>
  );
}
