// Sets or revises an item's disposition, with a note and a time.
import { hasCode, type AttentionItem } from "@sidebench/client";
import {
  DISPOSITIONS,
  EFFECTS,
  fieldTime,
  lacking,
  laterTimes,
  needsTime,
  stateLabel,
  type Disposition,
} from "@sidebench/client/display/attention";
import { useMutation } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import { submitOnChord } from "../../shared/lib/keys";
import { Failure } from "../../shared/ui/Failure";
import { DialogButtons, Form } from "../../shared/ui/Form";
import { Modal } from "../../shared/ui/Modal";
import { Segments } from "../../shared/ui/Segments";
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
  const [note, setNote] = useState(item.note ?? "");
  const [until, setUntil] = useState(
    item.until && item.state !== "open" ? fieldTime(new Date(item.until)) : times["In an hour"],
  );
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
    onSuccess: onDone,
  });
  // Once the person has been told of the other change, saving replaces it.
  const overtaken = hasCode(saving.error, "stale");
  const lack = lacking(state, note, until);

  return (
    <Modal className="dialog disposition" aria-label="Disposition" onDismiss={onCancel}>
      <Form
        onKeyDown={submitOnChord}
        onSubmit={() => {
          if (!lack && !saving.isPending) saving.mutate((overtaken ? latest : item).revision);
        }}
      >
        <h2>{item.title}</h2>
        <Segments label="State" options={DISPOSITIONS} value={state} onChange={setState} />
        <p className="muted">{EFFECTS[state]}</p>
        <input
          ref={noteField}
          aria-label="Note"
          placeholder={state === "expected" ? "Note" : "Note (optional)"}
          value={note}
          onChange={({ target }) => setNote(target.value)}
        />
        {needsTime(state) && (
          <div className="settings">
            <input
              type="datetime-local"
              aria-label="Until"
              value={until}
              onChange={({ target }) => setUntil(target.value)}
            />
            {Object.entries(times).map(([label, time]) => (
              <button
                key={label}
                type="button"
                className="button"
                aria-pressed={time === until}
                onClick={() => setUntil(time)}
              >
                {label}
              </button>
            ))}
          </div>
        )}
        {overtaken ? (
          <p className="warning-text" role="alert">
            This was changed elsewhere meanwhile: {stateLabel(latest)}
            {latest.note && `, “${latest.note}”`}. Save again to replace that.
          </p>
        ) : (
          <Failure error={saving.error} />
        )}
        <DialogButtons onCancel={onCancel}>
          <span className="muted grow">{lack}</span>
          <button className="button primary" disabled={lack !== null || saving.isPending}>
            Save
          </button>
        </DialogButtons>
      </Form>
    </Modal>
  );
}
