// The preview of an undo: its patch, what it would keep and why, and the questions that it raises.
import type { UndoReport, WorkspaceClient } from "@sidebench/client";
import { isLive, nameOfRun } from "@sidebench/client/display/runs";
import {
  affectedFiles,
  changesAnything,
  describeDryRun,
  hasReason,
  type UndoChoice,
} from "@sidebench/client/display/undo";
import { sentence } from "@sidebench/client/display/words";
import { useMutation } from "@tanstack/react-query";
import { submitOnModEnter } from "../../shared/lib/keys";
import { ErrorMessage } from "../../shared/ui/ErrorMessage";
import { DialogButtons, Form } from "../../shared/ui/Form";
import { Modal } from "../../shared/ui/Modal";
import { RadioList, type Option } from "../../shared/ui/RadioList";
import { useWorkspace } from "../../shared/workspace/context";
import { useRun } from "../../shared/workspace/use-operation";
import { sendPlan, type Plan } from "./plan";
import { UndoFiles } from "./UndoFiles";
import { usePreview } from "./use-preview";
import { useIsRunAtWork } from "./use-run-at-work";

interface Props {
  plan: Plan;
  onDone: (api: WorkspaceClient, report: UndoReport) => void;
  onCancel: () => void;
}

export function UndoDialog({ plan, onDone, onCancel }: Props) {
  const { api } = useWorkspace();
  const preview = usePreview(plan);
  const { report, flags, choices } = preview;
  const run = useRun("selection" in plan ? plan.selection.run_id : null);
  const live = run.data !== undefined && isLive(run.data);
  const mustWait = useIsRunAtWork(plan.verb === "Rewind");
  const sending = useMutation({
    mutationFn: () => sendPlan(api, plan, { ...flags, cancel: live, dry_run: false }),
    // The undo is held back if the work changed after the preview. The dialog then stays open and
    // asks again.
    onSuccess: (answer) => (answer.held_back ? preview.refresh() : onDone(api, answer)),
  });

  const error = preview.error ?? sending.error;
  const wouldWrite = report !== undefined && !report.held_back && changesAnything(report);
  const ready = wouldWrite && preview.isCurrent && !mustWait && !sending.isPending;
  const hasInferred = flags.include_inferred || (report && hasReason(report, "inferred"));

  return (
    <Modal className="dialog undo" aria-label={plan.title} onDismiss={onCancel}>
      <Form
        onSubmit={() => {
          if (ready) sending.mutate();
        }}
        onKeyDown={submitOnModEnter}
      >
        <h2>{plan.title}</h2>
        <p role="status">
          {report ? describe(plan, report, flags.force) : !error && "Working out what changes…"}
          {report && report.root !== api.root && ` ${worktreeNote(report)}`}
        </p>
        <UndoFiles files={report ? affectedFiles(report) : []} />
        {report?.warnings.map((warning) => (
          <p key={warning} className="warning-text">
            {sentence(warning)}
          </p>
        ))}
        {hasInferred && "selection" in plan && (
          <label>
            <input
              type="checkbox"
              checked={flags.include_inferred}
              onChange={({ target }) => preview.includeInferred(target.checked)}
            />
            <span>
              Include the inferred changes.{" "}
              <span className="muted">Check above that none of them is yours.</span>
            </span>
          </label>
        )}
        {choices.length > 0 && (
          <RadioList
            label={`What to ${plan.verb.toLowerCase()}`}
            options={optionsOf(choices)}
            value={preview.chosen}
            onChange={preview.choose}
          />
        )}
        {live && (
          <p className="warning-text">
            {nameOfRun(run.data)} is still running. Undoing its work ends the run first.
          </p>
        )}
        {mustWait && (
          <p className="error-text" role="alert">
            You cannot rewind while a run is at work. Wait for it to end, or cancel it.
          </p>
        )}
        <ErrorMessage error={error} />
        <DialogButtons onCancel={onCancel}>
          <button className="button primary" title="Ctrl+Enter" disabled={!ready}>
            {live ? "End the run and undo" : plan.verb}
          </button>
        </DialogButtons>
      </Form>
    </Modal>
  );
}

function describe({ verb, whenNothing }: Plan, report: UndoReport, forced?: boolean): string {
  if (affectedFiles(report).length > 0) return describeDryRun(verb, report, forced);
  return whenNothing ?? `There is nothing left to ${verb.toLowerCase()}.`;
}

function worktreeNote(report: UndoReport): string {
  return affectedFiles(report).some(({ applied }) => applied)
    ? "This is in the run's worktree and, for what was applied, in the workspace."
    : "This is in the run's worktree.";
}

function optionsOf(choices: UndoChoice[]) {
  const options: Partial<Record<UndoChoice["flag"], Option>> = {};
  for (const { flag, label, consequence } of choices) {
    const about =
      flag === "force" ? <span className="warning-text">{consequence}</span> : consequence;
    options[flag] = { name: label, about };
  }
  return options;
}
