// The form that starts a run, and asks for trust the first time.
import { EMPTY_DRAFT, hasCode, promptFields, withoutSent } from "@sidebench/client";
import { LAUNCH_PLACEHOLDER } from "@sidebench/client/display/launch";
import { sentence } from "@sidebench/client/display/words";
import { modKeyLabel, PromptBox } from "@sidebench/components";
import { useMutation } from "@tanstack/react-query";
import { refetchDefinitions } from "../../shared/daemon/invalidation";
import { submitOnModEnter } from "../../shared/lib/keys";
import { updateStoredDraft } from "../../shared/lib/stored-draft";
import { ErrorMessage } from "../../shared/ui/ErrorMessage";
import { DialogButtons, Form } from "../../shared/ui/Form";
import { Modal } from "../../shared/ui/Modal";
import { RestoredNote } from "../../shared/ui/RestoredNote";
import { useWorkspace } from "../../shared/workspace/context";
import { AgentOptions } from "./AgentOptions";
import type { Task } from "./task";
import { TaskFields, TaskKind } from "./TaskFields";
import { launchDraftKey, useLaunchDraft } from "./use-launch-draft";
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
  const agent = task.kind === "agent" ? choices.agent?.name : undefined;
  const { drafting, isKnown } = useLaunchDraft(agent, task.prompt, (prompt) => change({ prompt }));
  const draft = agent === undefined ? null : drafting.draft;
  const request = choices.request && { ...choices.request, ...(draft && promptFields(draft)) };
  // An agent is asked on this machine, which may not have the one that a remote run uses.
  const hasOptions = drafting.abilities !== null || (isKnown && !choices.executors.chosen?.remote);

  function startOver() {
    form.clear();
    if (draft) updateStoredDraft(launchDraftKey(api.root), () => EMPTY_DRAFT);
  }

  const launching = useMutation({
    mutationFn: async ({ trust }: { trust: boolean }) => {
      const idempotency_key = form.idempotencyKey(request);
      if (trust) await api.call("trust::grant", {}).then(refetchDefinitions);
      const run = await api.call("runs::launch", { ...request, idempotency_key });
      if (draft) updateStoredDraft(launchDraftKey(api.root), (now) => withoutSent(now, draft));
      return run;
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
        <TaskFields
          task={task}
          choices={choices}
          onChange={change}
          agentPrompt={
            <PromptBox {...drafting} label="Prompt" placeholder={LAUNCH_PLACEHOLDER} rows={4} />
          }
          agentOptions={
            agent && hasOptions && <AgentOptions key={agent} agent={agent} {...drafting} />
          }
        />
        {untrusted ? (
          <p className="kept-note" role="alert">
            <strong>Trust this workspace?</strong> {sentence(untrusted.message)}
          </p>
        ) : (
          <ErrorMessage error={launching.error ?? choices.error} />
        )}
        <DialogButtons onCancel={close}>
          <RestoredNote form={{ isRestored: form.isRestored, clear: startOver }} />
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
