// The form that creates a schedule, or edits one.
import type { Schedule, Trigger } from "@sidebench/client";
import { MISSED, OVERLAP } from "@sidebench/client/display/schedules";
import { timingOf, triggerOf } from "@sidebench/client/display/timing";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { submitOnModEnter } from "../../shared/lib/keys";
import { modKeyLabel } from "../../shared/lib/shortcuts";
import { ErrorMessage } from "../../shared/ui/ErrorMessage";
import { DialogButtons, Form } from "../../shared/ui/Form";
import { Modal } from "../../shared/ui/Modal";
import { SegmentedControl } from "../../shared/ui/SegmentedControl";
import { useWorkspace } from "../../shared/workspace/context";
import { NO_TASK, taskOf, type Task } from "../launch/task";
import { TaskFields, TaskKind } from "../launch/TaskFields";
import { useChoices } from "../launch/use-task";
import { TimingFields } from "./TimingFields";

export function ScheduleDialog({ schedule, close }: { schedule?: Schedule; close: () => void }) {
  const { api, tabs } = useWorkspace();
  const [first] = useState(() => ({
    name: schedule?.name ?? "",
    timing: timingOf(schedule?.trigger),
    task: schedule ? taskOf(schedule.launch) : NO_TASK,
    missed: schedule?.missed ?? "skip",
    overlap: schedule?.overlap ?? "skip",
    cap: String(schedule?.max_runs ?? ""),
  }));
  const [form, setForm] = useState(first);
  const set = (change: Partial<typeof form>) => setForm({ ...form, ...change });
  const setTask = (change: Partial<Task>) => set({ task: { ...form.task, ...change } });
  const choices = useChoices(form.task, { exact: true });
  const trigger = triggerOf(form.timing);

  function send(trigger: Trigger) {
    const { missed, overlap } = form;
    const fields = { name: form.name.trim(), missed, overlap };
    const launch = choices.request ?? {};
    const cap = Number(form.cap);
    if (!schedule) {
      return api.call("schedules::create", { ...fields, trigger, launch, max_runs: cap || null });
    }
    // Unchanged fields are not sent, because a new trigger would restart an interval.
    const retimed = JSON.stringify(trigger) !== JSON.stringify(triggerOf(first.timing));
    return api.client.call("schedules::update", {
      ...fields,
      schedule_id: schedule.id,
      max_runs: cap,
      trigger: retimed ? trigger : null,
      launch: form.task === first.task ? null : launch,
    });
  }

  const saving = useMutation({
    mutationFn: send,
    onSuccess: ({ id }) => {
      close();
      tabs.show({ kind: "schedule", scheduleId: id });
    },
  });
  const hasTask = choices.request !== null || (schedule && form.task === first.task);
  const ready = form.name.trim() !== "" && trigger !== null && hasTask && !saving.isPending;
  const title = schedule ? "Edit the schedule" : "New schedule";

  return (
    <Modal className="dialog launch schedule" aria-label={title} onDismiss={close} keepOnClickAway>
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
            <TaskKind task={form.task} onChange={setTask} />
          </div>
        </div>
        <TaskFields task={form.task} choices={choices} onChange={setTask} />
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
              placeholder="none"
              value={form.cap}
              onChange={({ target }) => set({ cap: target.value })}
            />
          </label>
        </div>
        <ErrorMessage error={saving.error ?? choices.error} />
        <DialogButtons onCancel={close}>
          <button className="button primary" title={modKeyLabel("Enter")} disabled={!ready}>
            {schedule ? "Save" : "Create"}
          </button>
        </DialogButtons>
      </Form>
    </Modal>
  );
}
