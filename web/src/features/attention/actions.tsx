// Gives an attention item a disposition, or takes it back.
import type { AttentionItem, Client } from "@sidebench/client";
import {
  kindLabel,
  needsTime,
  stateLabel,
  type Disposition,
} from "@sidebench/client/display/attention";
import type { KeyboardEvent } from "react";
import { isUnmodifiedKey } from "../../shared/lib/keys";
import { showDialog } from "../../shared/ui/Dialogs";
import { reportFailure, toastWithAction } from "../../shared/ui/Toasts";
import { DispositionDialog } from "./DispositionDialog";

export function reopen(client: Client, { id, revision }: AttentionItem) {
  return client.call("attention::undo", { item_id: id, expected_revision: revision });
}

function offerUndo(client: Client, item: AttentionItem): void {
  toastWithAction(`${kindLabel(item.kind)}: ${stateLabel(item)}.`, {
    label: "Undo",
    run: () => reopen(client, item),
  });
}

export function showDispositionDialog(
  client: Client,
  item: AttentionItem,
  state: Disposition,
): void {
  showDialog((close) => (
    <DispositionDialog
      item={item}
      initial={state}
      onCancel={close}
      onDone={(revised) => {
        close();
        offerUndo(client, revised);
      }}
    />
  ));
}

/** Sets the disposition at once, or opens the dialog if it needs a time. */
export async function setDisposition(client: Client, item: AttentionItem, state: Disposition) {
  if (needsTime(state)) return showDispositionDialog(client, item, state);
  const { id: item_id, note, revision: expected_revision } = item;
  offerUndo(
    client,
    await client.call("attention::set", { item_id, state, note, expected_revision }),
  );
}

export interface ItemAction {
  label: string;
  key: string;
  run: () => unknown;
}

export function actionsOn(client: Client, item: AttentionItem): ItemAction[] {
  const { state } = item;
  const to = (next: Disposition, label: string, key: string) =>
    next !== state && { label, key, run: () => setDisposition(client, item, next) };
  const actions = [
    to("acknowledged", "Acknowledge", "a"),
    to("resolved", "Resolve", "r"),
    to("snoozed", "Snooze…", "s"),
    to("expected", "Expect…", "x"),
    {
      label: state === "open" ? "Add a note…" : "Revise…",
      key: "n",
      run: () => showDispositionDialog(client, item, state === "open" ? "acknowledged" : state),
    },
    state !== "open" && { label: "Reopen", key: "u", run: () => reopen(client, item) },
  ];
  return actions.filter((action) => action !== false);
}

export function actOnKey(client: Client, item: AttentionItem, event: KeyboardEvent): void {
  const action = actionsOn(client, item).find(({ key }) => key === event.key);
  if (!action || !isUnmodifiedKey(event)) return;
  event.preventDefault();
  reportFailure(action.run());
}
