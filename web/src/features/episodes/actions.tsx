// What the person does with their history: look at a day, hand it to an agent, or delete it.
import type { Episode } from "@sidebench/client";
import type { Tabs } from "../../shared/tabs/tabs";
import { ask, showDialog } from "../../shared/ui/Dialogs";
import type { Workspace } from "../../shared/workspace/workspace";
import { showLaunch } from "../launch/actions";
import { dayOf, type Span } from "./day";
import { DeleteDialog } from "./DeleteDialog";
import { warningFor } from "./deletions";
import { erase } from "./erase";
import { useHistoryView } from "./history-view";

/** Shows the day on which `episode` ended, or else today. */
export function showDay(tabs: Tabs, episode?: Episode, options?: { focus: boolean }): void {
  const day = dayOf(episode ? Date.parse(episode.ended_at) : Date.now());
  useHistoryView.setState({ day, chosen: episode?.id ?? null });
  tabs.show({ kind: "day" }, options);
}

export async function continueWithAgent({ api }: Workspace): Promise<void> {
  // Read anew, because its text says how long ago things were.
  const { text } = await api.call("episodes::continue", {});
  showLaunch({ unsavedPrompt: `Continue what I was doing.\n\n${text}` });
}

/** With a day, that is what the dialog suggests. */
export function showDeletion(day?: Span): void {
  showDialog((close) => <DeleteDialog shownDay={day} close={close} />);
}

export async function deleteEpisode(episode: Episode): Promise<void> {
  const target = { kind: "episode", episode } as const;
  const answer = await ask({
    title: "Delete this episode?",
    detail: warningFor(target),
    choices: ["Delete"],
    danger: "Delete",
  });
  if (answer) await erase(target);
}
