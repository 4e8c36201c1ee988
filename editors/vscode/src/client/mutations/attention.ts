// Giving an attention item a disposition and taking it back, and putting a stash entry back.
import type { AttentionItem, Client, Run } from "@sidebench/client";
import {
  ABOUT_STASH_TAKEN,
  EFFECTS,
  needsTime,
  stashSummary,
  stateLabel,
  type Disposition,
  type State,
} from "@sidebench/client/display/attention";
import { itemLabels, oneLine } from "../display/labels";
import type { Mutation, ReadBackResult } from "./mutate";
import { listed } from "./preview";
import { askTime } from "./times";
import { required } from "./ui";

export interface ItemSubject {
  item: AttentionItem;
  run?: Run;
}

const TITLES: Record<Disposition, string> = {
  acknowledged: "Acknowledge",
  resolved: "Resolve",
  snoozed: "Snooze",
  expected: "Mark as expected",
};

/** Checks the item's state in its history, which is still there if the item has just gone. */
async function checkState(
  client: Client,
  item: AttentionItem,
  state: State,
): Promise<ReadBackResult> {
  const { steps } = await client.call("attention::history", { item_id: item.id });
  const last = steps.at(-1);
  return last?.state === state && last.revision > item.revision
    ? { done: `${state === "open" ? "Reopened" : stateLabel(last)}: ${oneLine(item.title)}` }
    : { failed: `the item reads: ${stateLabel(last ?? item)}` };
}

export const setDisposition: Mutation<"attention::set", ItemSubject & { state: Disposition }> = {
  operation: "attention::set",
  title: ({ state }) => TITLES[state],
  labels: ({ item, run }) => itemLabels(item, run),
  async ask({ item, state }, prompt) {
    if (item.kind === "permission" || item.kind === "question") {
      prompt.note("this gives no answer, so the run keeps waiting");
    }
    const until = needsTime(state) ? await askTime(prompt, "Hide it until") : undefined;
    const question =
      state === "expected"
        ? { text: "Why it is expected", check: required("Say why it is expected.") }
        : { text: `${EFFECTS[state]} Add a note if you like` };
    const note = await prompt.type({ ...question, initial: item.note ?? "" });
    return { item_id: item.id, state, until, note: note || null, expected_revision: item.revision };
  },
  readBack: ({ item, state }, _, client) => checkState(client, item, state),
};

export const reopen: Mutation<"attention::undo", ItemSubject> = {
  operation: "attention::undo",
  title: () => "Reopen",
  labels: ({ item, run }) => itemLabels(item, run),
  ask: ({ item }, prompt) =>
    prompt.confirm(
      [`It is now: ${stateLabel(item)}.`],
      [{ label: "Reopen", value: { item_id: item.id, expected_revision: item.revision } }],
    ),
  readBack: ({ item }, _, client) => checkState(client, item, "open"),
};

export const restoreStash: Mutation<"runs::restore_stash", ItemSubject> = {
  operation: "runs::restore_stash",
  title: () => "Put the entry back on the stash",
  labels: ({ item, run }) => itemLabels(item, run),
  ask: ({ item }, prompt) =>
    prompt.confirm(
      [ABOUT_STASH_TAKEN, listed(item.paths)],
      [{ label: "Put It Back", value: { item_id: item.id } }],
    ),
  async readBack({ item }, { reply }, client) {
    const { items } = await client.call("attention::list", { all: true });
    const isOpen = items.some(({ id }) => id === item.id);
    return isOpen ? { failed: "the entry is not back" } : { done: stashSummary(reply) };
  },
};
