// Opens a day of the history, hands the brief to an agent, and deletes history.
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
  // The brief is read again, because its text has relative times.
  const { text } = await api.call("episodes::continue", {});
  showLaunch({ unsavedPrompt: `Continue what I was doing.\n\n${text}` });
}

/** Opens the deletion dialog, with `day` preselected if it is given. */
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
