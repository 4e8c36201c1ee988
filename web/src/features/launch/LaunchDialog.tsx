// The form that starts a run, and asks for trust the first time.
import { hasCode } from "@sidebench/client";
import { sentence } from "@sidebench/client/display/words";
import { useMutation } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { refetchDefinitions } from "../../shared/daemon/invalidation";
import { submitOnModEnter } from "../../shared/lib/keys";
import { modKeyLabel } from "../../shared/lib/shortcuts";
import { useStoredText } from "../../shared/lib/stored";
import { ErrorMessage } from "../../shared/ui/ErrorMessage";
import { DialogButtons, Form } from "../../shared/ui/Form";
import { Modal } from "../../shared/ui/Modal";
import { useWorkspace } from "../../shared/workspace/context";
import { NO_TASK, type Task } from "./task";
import { TaskFields, TaskKind } from "./TaskFields";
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
  const draft = useStoredText(`prompt:${api.root}`);
  const unsaved = useState(unsavedPrompt ?? "");
  const [prompt, setPrompt] = unsavedPrompt === undefined ? draft : unsaved;
  const [agent, setAgent] = useStoredText("agent");
  const [playbook, setPlaybook] = useStoredText("playbook");
  const [executor, setExecutor] = useStoredText(`executor:${api.root}`);
  const [rest, setRest] = useState({ ...NO_TASK, kind: initial });
  const formId = useRef(crypto.randomUUID());
  const attempts = useRef<string[]>([]);
  const task = { ...rest, prompt, agent, playbook, executor };
  const choices = useChoices(task);
  const { request } = choices;

  function change(changed: Partial<Task>) {
    if (changed.prompt !== undefined) setPrompt(changed.prompt);
    if (changed.agent !== undefined) setAgent(changed.agent);
    if (changed.playbook !== undefined) setPlaybook(changed.playbook);
    if (changed.executor !== undefined) setExecutor(changed.executor);
    setRest({ ...rest, ...changed });
  }

  const launching = useMutation({
    mutationFn: async ({ trust }: { trust: boolean }) => {
      // The same request has the same key, so a retry after a lost answer starts no second run.
      const attempt = JSON.stringify(request);
      if (!attempts.current.includes(attempt)) attempts.current.push(attempt);
      const idempotency_key = `${formId.current}-${attempts.current.indexOf(attempt)}`;
      if (trust) await api.call("trust::grant", {}).then(refetchDefinitions);
      return api.call("runs::launch", { ...request, idempotency_key });
    },
    onSuccess: ({ id }) => {
      setPrompt("");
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
