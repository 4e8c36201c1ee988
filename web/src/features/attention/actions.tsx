// Gives an attention item a disposition, or takes it back.
import type { AttentionItem, Client } from "@sidebench/client";
import {
  kindLabel,
  needsTime,
  stateLabel,
  type Disposition,
} from "@sidebench/client/display/attention";
import type { KeyboardEvent } from "react";
import { isBareKey } from "../../shared/lib/keys";
import { showDialog } from "../../shared/ui/Dialogs";
import { offer, reporting } from "../../shared/ui/Toasts";
import { DispositionDialog } from "./DispositionDialog";

export function reopen(client: Client, { id, revision }: AttentionItem) {
  return client.call("attention::undo", { item_id: id, expected_revision: revision });
}

function announce(client: Client, item: AttentionItem): void {
  offer(`${kindLabel(item.kind)}: ${stateLabel(item)}.`, {
    label: "Undo",
    run: () => reopen(client, item),
  });
}

export function revise(client: Client, item: AttentionItem, state: Disposition): void {
  showDialog((close) => (
    <DispositionDialog
      item={item}
      initial={state}
      onCancel={close}
      onDone={(revised) => {
        close();
        announce(client, revised);
      }}
    />
  ));
}

/** Acts at once, unless the disposition needs a time. */
export async function dispose(client: Client, item: AttentionItem, state: Disposition) {
  if (needsTime(state)) return revise(client, item, state);
  const { id: item_id, note, revision: expected_revision } = item;
  announce(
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
    next !== state && { label, key, run: () => dispose(client, item, next) };
  const actions = [
    to("acknowledged", "Acknowledge", "a"),
    to("resolved", "Resolve", "r"),
    to("snoozed", "Snooze…", "s"),
    to("expected", "Expect…", "x"),
    {
      label: state === "open" ? "Add a note…" : "Revise…",
      key: "n",
      run: () => revise(client, item, state === "open" ? "acknowledged" : state),
    },
    state !== "open" && { label: "Reopen", key: "u", run: () => reopen(client, item) },
  ];
  return actions.filter((action) => action !== false);
}

export function actOnKey(client: Client, item: AttentionItem, event: KeyboardEvent): void {
  const action = actionsOn(client, item).find(({ key }) => key === event.key);
  // A held key would go on to the item that takes this one's place.
  if (!action || !isBareKey(event) || event.repeat) return;
  event.preventDefault();
  reporting(action.run());
}
