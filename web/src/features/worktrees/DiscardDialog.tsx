// Removes a run's worktree. Losing work that was not applied takes a second, separate answer.
import { hasCode, type DaemonError, type Run } from "@sidebench/client";
import { sentence } from "@sidebench/client/display/words";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { ErrorMessage } from "../../shared/ui/ErrorMessage";
import { DialogButtons } from "../../shared/ui/Form";
import { Modal } from "../../shared/ui/Modal";
import { WithCode } from "../../shared/ui/Text";
import { toast } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";

interface Props {
  run: Run;
  onApply: () => void;
  close: () => void;
}

export function DiscardDialog({ run, onApply, close }: Props) {
  const { api } = useWorkspace();
  const [unappliedWork, setUnappliedWork] = useState<DaemonError>();
  const [leftovers, setLeftovers] = useState<string[]>();
  const [accepted, setAccepted] = useState(false);
  const discarding = useMutation({
    mutationFn: (force: boolean) => api.call("runs::discard", { run_id: run.id, force }),
    onError: (error) => hasCode(error, "unapplied_work") && setUnappliedWork(error),
    onSuccess: ({ warnings }) => {
      if (warnings.length > 0) return setLeftovers(warnings);
      close();
      toast("The worktree is discarded. The run's transcript stays.");
    },
  });
  const { error, isPending } = discarding;
  const title = leftovers ? "The worktree is discarded" : "Discard this run's worktree?";

  const discard = (label: string, force: boolean) => (
    <button
      className="button danger"
      disabled={isPending || (force && !accepted)}
      onClick={() => discarding.mutate(force)}
    >
      {label}
    </button>
  );

  function content() {
    if (leftovers) {
      return {
        text: (
          <div className="kept-note" role="alert">
            <strong>Something is left.</strong>
            {leftovers.map((warning) => (
              <p key={warning}>
                <WithCode text={sentence(warning)} />
              </p>
            ))}
          </div>
        ),
        buttons: discard("Try again", false),
      };
    }
    if (unappliedWork === undefined) {
      return {
        text: (
          <p>
            This removes the copy that “{run.title}” worked in, its embedded editor, and whatever it
            has on its executor. The transcript stays, but the run takes no more prompts. If any
            work is not applied, you are asked again.
          </p>
        ),
        buttons: discard("Discard", false),
      };
    }
    return {
      text: (
        <>
          <div className="kept-note" role="alert">
            <p>
              <strong>Not discarded,</strong> because {sentence(unappliedWork.message)}
            </p>
            <p className="muted">
              <WithCode text={unappliedWork.advice ?? ""} />
            </p>
          </div>
          <label>
            <input
              type="checkbox"
              checked={accepted}
              onChange={({ target }) => setAccepted(target.checked)}
            />
            Lose this work. That cannot be undone.
          </label>
        </>
      ),
      buttons: (
        <>
          <button className="button" onClick={onApply}>
            Apply…
          </button>
          {discard("Discard anyway", true)}
        </>
      ),
    };
  }

  const { text, buttons } = content();
  return (
    <Modal className="dialog discard" role="alertdialog" aria-label={title} onDismiss={close}>
      <div>
        <h2>{title}</h2>
        {text}
        <ErrorMessage error={hasCode(error, "unapplied_work") ? null : error} />
        <DialogButtons onCancel={close} cancel={leftovers ? "Close" : undefined}>
          {buttons}
        </DialogButtons>
      </div>
    </Modal>
  );
}
