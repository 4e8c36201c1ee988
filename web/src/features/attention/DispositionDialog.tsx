// Sets or revises an item's disposition, with a note and a time.
import { hasCode, type AttentionItem } from "@sidebench/client";
import {
  dateInputValue,
  DISPOSITIONS,
  EFFECTS,
  laterTimes,
  missingInput,
  needsTime,
  stateLabel,
  type Disposition,
} from "@sidebench/client/display/attention";
import { useMutation } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import { submitOnModEnter } from "../../shared/lib/keys";
import { useStoredForm } from "../../shared/lib/stored-form";
import { ErrorMessage } from "../../shared/ui/ErrorMessage";
import { DialogButtons, Form } from "../../shared/ui/Form";
import { Modal } from "../../shared/ui/Modal";
import { RestoredNote } from "../../shared/ui/RestoredNote";
import { SegmentedControl } from "../../shared/ui/SegmentedControl";
import { useWorkspace } from "../../shared/workspace/context";
import { useAttention } from "./use-attention";

interface Props {
  item: AttentionItem;
  initial: Disposition;
  onDone: (item: AttentionItem) => void;
  onCancel: () => void;
}

export function DispositionDialog({ item, initial, onDone, onCancel }: Props) {
  const { client } = useWorkspace().api;
  const latest = useAttention({ all: true }).data?.items.find(({ id }) => id === item.id) ?? item;
  const [times] = useState(() => laterTimes());
  const [state, setState] = useState(initial);
  const form = useStoredForm(`disposition:${item.id}`, {
    note: item.note ?? "",
    until:
      item.until && item.state !== "open"
        ? dateInputValue(new Date(item.until))
        : times["In an hour"],
  });
  const { note, until } = form.values;
  const noteField = useRef<HTMLInputElement>(null);
  useEffect(() => noteField.current?.focus(), []);

  const saving = useMutation({
    mutationFn: (expected_revision: number) =>
      client.call("attention::set", {
        item_id: item.id,
        state,
        note: note.trim() || undefined,
        until: needsTime(state) ? new Date(until).toISOString() : undefined,
        expected_revision,
      }),
    onSuccess: (revised) => {
      form.clear();
      onDone(revised);
    },
  });
  // After a stale error has shown the other change, saving again replaces it.
  const changedElsewhere = hasCode(saving.error, "stale");
  const missing = missingInput(state, note, until);

  return (
    <Modal className="dialog disposition" aria-label="Disposition" onDismiss={onCancel}>
      <Form
        onKeyDown={submitOnModEnter}
        onSubmit={() => {
          if (!missing && !saving.isPending) {
            saving.mutate((changedElsewhere ? latest : item).revision);
          }
        }}
      >
        <h2>{item.title}</h2>
        <SegmentedControl label="State" options={DISPOSITIONS} value={state} onChange={setState} />
        <p className="muted">{EFFECTS[state]}</p>
        <input
          ref={noteField}
          aria-label="Note"
          placeholder={state === "expected" ? "Note" : "Note (optional)"}
          value={note}
          onChange={({ target }) => form.set({ note: target.value })}
        />
        {needsTime(state) && (
          <div className="settings">
            <input
              type="datetime-local"
              aria-label="Until"
              value={until}
              onChange={({ target }) => form.set({ until: target.value })}
            />
            {Object.entries(times).map(([label, time]) => (
              <button
                key={label}
                type="button"
                className="button"
                aria-pressed={time === until}
                onClick={() => form.set({ until: time })}
              >
                {label}
              </button>
            ))}
          </div>
        )}
        {changedElsewhere ? (
          <p className="warning-text" role="alert">
            This was changed elsewhere meanwhile: {stateLabel(latest)}
            {latest.note && `, “${latest.note}”`}. Save again to replace that.
          </p>
        ) : (
          <ErrorMessage error={saving.error} />
        )}
        <DialogButtons onCancel={onCancel}>
          {missing ? <span className="muted grow">{missing}</span> : <RestoredNote form={form} />}
          <button className="button primary" disabled={missing !== null || saving.isPending}>
            Save
          </button>
        </DialogButtons>
      </Form>
    </Modal>
  );
}
