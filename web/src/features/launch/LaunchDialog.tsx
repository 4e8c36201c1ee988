// The form that starts a run, and asks for trust the first time.
import { hasCode } from "@sidebench/client";
import { sentence } from "@sidebench/client/display/words";
import { useMutation } from "@tanstack/react-query";
import { refetchDefinitions } from "../../shared/daemon/invalidation";
import { submitOnModEnter } from "../../shared/lib/keys";
import { modKeyLabel } from "../../shared/lib/shortcuts";
import { ErrorMessage } from "../../shared/ui/ErrorMessage";
import { DialogButtons, Form } from "../../shared/ui/Form";
import { Modal } from "../../shared/ui/Modal";
import { RestoredNote } from "../../shared/ui/RestoredNote";
import { useWorkspace } from "../../shared/workspace/context";
import type { Task } from "./task";
import { TaskFields, TaskKind } from "./TaskFields";
import { useLaunchForm } from "./use-launch-form";
import { useChoices } from "./use-task";

interface Props {
  initial: Task["kind"];
  /**
   * An initial prompt that is kept out of browser storage, because deleting history cannot reach it
   * there.
   */
  unsavedPrompt?: string;
  close: () => void;
}

export function LaunchDialog({ initial, unsavedPrompt, close }: Props) {
  const { api, tabs } = useWorkspace();
  const { task, change, form } = useLaunchForm(initial, unsavedPrompt);
  const choices = useChoices(task);
  const { request } = choices;

  const launching = useMutation({
    mutationFn: async ({ trust }: { trust: boolean }) => {
      const idempotency_key = form.idempotencyKey(request);
      if (trust) await api.call("trust::grant", {}).then(refetchDefinitions);
      return api.call("runs::launch", { ...request, idempotency_key });
    },
    onSuccess: ({ id }) => {
      form.clear();
      close();
      tabs.show({ kind: "run", runId: id });
    },
  });
  const untrusted = hasCode(launching.error, "untrusted") ? launching.error : null;
  const ready = request !== null && !launching.isPending;
  const launch = (trust: boolean) => ready && launching.mutate({ trust });

  return (
    <Modal className="dialog launch" aria-label="New run" onDismiss={close}>
      <Form
        onKeyDown={submitOnModEnter}
        onSubmit={() => {
          // Submitting does not grant trust, so that pressing the same keys twice cannot. Only the
          // button does.
          if (!untrusted) launch(false);
        }}
      >
        <header>
          <h2>New run</h2>
          <TaskKind task={task} onChange={change} />
        </header>
        <TaskFields task={task} choices={choices} onChange={change} />
        {untrusted ? (
          <p className="kept-note" role="alert">
            <strong>Trust this workspace?</strong> {sentence(untrusted.message)}
          </p>
        ) : (
          <ErrorMessage error={launching.error ?? choices.error} />
        )}
        <DialogButtons onCancel={close}>
          <RestoredNote form={form} />
          {untrusted ? (
            <button
              key="trust"
              type="button"
              className="button primary"
              disabled={!ready}
              onClick={() => launch(true)}
            >
              Trust and start
            </button>
          ) : (
            <button className="button primary" title={modKeyLabel("Enter")} disabled={!ready}>
              Start
            </button>
          )}
        </DialogButtons>
      </Form>
    </Modal>
  );
}
