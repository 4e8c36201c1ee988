// The form that creates a schedule, or edits one.
import type { Schedule, Trigger } from "@sidebench/client";
import { MAX_AMOUNT } from "@sidebench/client/display/launch";
import { MISSED, OVERLAP } from "@sidebench/client/display/schedules";
import { triggerOf } from "@sidebench/client/display/timing";
import { modKeyLabel } from "@sidebench/components";
import { useMutation } from "@tanstack/react-query";
import { submitOnModEnter } from "../../shared/lib/keys";
import { useStoredForm } from "../../shared/lib/stored-form";
import { ErrorMessage } from "../../shared/ui/ErrorMessage";
import { DialogButtons, Form } from "../../shared/ui/Form";
import { Modal } from "../../shared/ui/Modal";
import { RestoredNote } from "../../shared/ui/RestoredNote";
import { SegmentedControl } from "../../shared/ui/SegmentedControl";
import { useWorkspace } from "../../shared/workspace/context";
import { TaskFields, TaskKind } from "../launch/TaskFields";
import { useChoices } from "../launch/use-task";
import { changesTask, fieldsOf, obsoleteArguments, updateOf } from "./form";
import { TimingFields } from "./TimingFields";
import { useSchedule } from "./use-schedule";

export function ScheduleDialog({ opened, close }: { opened?: Schedule; close: () => void }) {
  const { api, tabs } = useWorkspace();
  const schedule = useSchedule(opened?.id ?? null).data ?? opened;
  const stored = useStoredForm(`schedule:${schedule?.id ?? api.root}`, fieldsOf(schedule));
  const { values: form, changed, set } = stored;
  const choices = useChoices(form, { exact: true });
  const trigger = triggerOf(form.timing);
  const obsolete = form.kind === "playbook" ? obsoleteArguments(schedule, choices.playbook) : [];
  const sendsLaunch = !schedule || changesTask(changed) || obsolete.length > 0;

  function send(trigger: Trigger) {
    const launch = choices.request ?? {};
    if (schedule) {
      const update = updateOf(schedule, changed, sendsLaunch ? launch : undefined);
      return api.client.call("schedules::update", update);
    }
    const { name, missed, overlap, cap } = form;
    const max_runs = Number(cap) || null;
    const request = { name: name.trim(), missed, overlap, trigger, launch, max_runs };
    const idempotency_key = stored.idempotencyKey(request);
    return api.call("schedules::create", { ...request, idempotency_key });
  }

  const saving = useMutation({
    mutationFn: send,
    onSuccess: ({ id }) => {
      stored.clear();
      close();
      tabs.show({ kind: "schedule", scheduleId: id });
    },
  });
  const hasTask = choices.request !== null || !sendsLaunch;
  const ready = form.name.trim() !== "" && trigger !== null && hasTask && !saving.isPending;
  const title = schedule ? "Edit the schedule" : "New schedule";

  return (
    <Modal className="dialog launch schedule" aria-label={title} onDismiss={close}>
      <Form
        onKeyDown={submitOnModEnter}
        onSubmit={() => {
          if (ready) saving.mutate(trigger);
        }}
      >
        <h2>{title}</h2>
        <div className="form-rows">
          <label>
            Name
            <input
              placeholder="Nightly review"
              data-autofocus
              value={form.name}
              onChange={({ target }) => set({ name: target.value })}
            />
          </label>
          <TimingFields timing={form.timing} onChange={(timing) => set({ timing })} />
          <div>
            <span>Start</span>
            <TaskKind task={form} onChange={set} />
          </div>
        </div>
        <TaskFields task={form} choices={choices} onChange={set} />
        {obsolete.length > 0 && (
          <p className="warning-text" role="note">
            Saving drops what the playbook no longer takes: <code>{obsolete.join(", ")}</code>
          </p>
        )}
        <div className="policies">
          <div title="When the daemon was not running, or the computer slept, at a due time">
            If missed
            <SegmentedControl
              label="If missed"
              options={MISSED}
              value={form.missed}
              onChange={(missed) => set({ missed })}
            />
          </div>
          <div title="When the last run has not ended by the next due time">
            If still running
            <SegmentedControl
              label="If still running"
              options={OVERLAP}
              value={form.overlap}
              onChange={(overlap) => set({ overlap })}
            />
          </div>
          <label>
            Run cap
            <input
              type="number"
              min={1}
              max={MAX_AMOUNT}
              placeholder="none"
              value={form.cap}
              onChange={({ target }) => set({ cap: target.value })}
            />
          </label>
        </div>
        <ErrorMessage error={saving.error ?? choices.error} />
        <DialogButtons onCancel={close}>
          <RestoredNote form={stored} />
          <button className="button primary" title={modKeyLabel("Enter")} disabled={!ready}>
            {schedule ? "Save" : "Create"}
          </button>
        </DialogButtons>
      </Form>
    </Modal>
  );
}
