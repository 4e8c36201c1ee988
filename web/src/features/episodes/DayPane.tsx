// One day: the user's episodes beside the runs, and the chosen episode in full.
import type { Run } from "@sidebench/client";
import { count } from "@sidebench/client/display/words";
import { ChevronLeft, ChevronRight, Trash2 } from "lucide-react";
import { useRef, type KeyboardEvent } from "react";
import { useCompanionStatus } from "../../shared/daemon/use-companion";
import { useNow } from "../../shared/lib/hooks";
import { isUnmodifiedKey } from "../../shared/lib/keys";
import { workspaceLink } from "../../shared/lib/workspace-link";
import { Banner } from "../../shared/ui/Banner";
import { Explanation } from "../../shared/ui/Explanation";
import { IconButton } from "../../shared/ui/IconButton";
import { SegmentedControl } from "../../shared/ui/SegmentedControl";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { useTabFocus } from "../../shared/workspace/tab-hooks";
import { deleteEpisode, showDeletion } from "./actions";
import { dayLabel, dayOf, type Span } from "./day";
import { dayRowsOf } from "./day-rows";
import { DayChart } from "./DayChart";
import { EpisodeDetails } from "./EpisodeDetails";
import { useHistoryView } from "./history-view";
import { MAX_EPISODES, useBrowsedRoot, useEpisodesOf, useRunsUpTo } from "./use-episodes";

const PLACES = { here: "This workspace", everywhere: "All" };

/** Shows a day, unless it is in the future. */
function goToDay(day: Span): void {
  if (day.from <= Date.now()) useHistoryView.setState({ day, chosen: null });
}

export function DayPane() {
  const { api, tabs } = useWorkspace();
  const { day, chosen } = useHistoryView();
  const root = useBrowsedRoot();
  const now = useNow(60_000);
  const episodes = useEpisodesOf(day, root);
  const runs = useRunsUpTo(day, root);
  const rows = dayRowsOf(day, episodes.data?.episodes ?? [], runs.data?.runs ?? [], now);
  const current = rows.find(({ id }) => id === chosen) ?? rows.findLast(({ episode }) => episode);
  const error = episodes.error ?? runs.error;

  // The list stays mounted on an empty day, so that it keeps the focus from day to day.
  const pane = useRef<HTMLDivElement>(null);
  const list = () => pane.current?.querySelector<HTMLElement>(".rows");
  useTabFocus(() => list()?.focus());

  function onKeyDown(event: KeyboardEvent) {
    const to = {
      ArrowLeft: dayOf(day.from, -1),
      ArrowRight: dayOf(day.from, 1),
      t: dayOf(Date.now()),
    }[event.key];
    if (to && isUnmodifiedKey(event) && event.target === list()) goToDay(to);
  }

  function openRun(run: Run) {
    if (run.root === api.root) tabs.show({ kind: "run", runId: run.id });
    else location.assign(workspaceLink(run.root, run.id));
  }

  return (
    <>
      <DayHeader day={day} now={now} />
      {error && (
        <Banner tone="error">
          <Explanation error={error} />
        </Banner>
      )}
      {episodes.data?.truncated && (
        <Banner tone="info">Only the day’s last {count(MAX_EPISODES, "episode")} are shown.</Banner>
      )}
      {runs.data?.truncated && (
        <Banner tone="info">So many runs have started since that some may be missing.</Banner>
      )}
      <div className={rows.length === 0 ? "day is-empty" : "day"} ref={pane} onKeyDown={onKeyDown}>
        {episodes.data && runs.data && rows.length === 0 && <NothingThatDay />}
        <DayChart
          day={day}
          now={now}
          rows={rows}
          cursor={[current?.id ?? null, (id) => useHistoryView.setState({ chosen: id })]}
          onChoose={({ run }) => run && openRun(run)}
          onKey={({ episode }, { key }) =>
            key === "Delete" && episode && reportFailure(deleteEpisode(episode))
          }
        />
        {current?.episode && <EpisodeDetails episode={current.episode} />}
      </div>
      <footer className="key-hints">
        <kbd>←</kbd> <kbd>→</kbd> day <kbd>T</kbd> today <kbd>Enter</kbd> open a run{" "}
        <kbd>Delete</kbd> an episode
      </footer>
    </>
  );
}

function DayHeader({ day, now }: { day: Span; now: number }) {
  const everywhere = useHistoryView((browsing) => browsing.everywhere);
  const isToday = day.to > now;
  return (
    <header className="pane-header day-header">
      <IconButton
        icon={ChevronLeft}
        label="Previous day"
        data-repeatable
        onClick={() => goToDay(dayOf(day.from, -1))}
      />
      <IconButton
        icon={ChevronRight}
        label="Next day"
        data-repeatable
        disabled={isToday}
        onClick={() => goToDay(dayOf(day.from, 1))}
      />
      <h2 className="clip grow" aria-live="polite">
        {dayLabel(day, now)}
      </h2>
      <SegmentedControl
        label="Workspaces"
        options={PLACES}
        value={everywhere ? "everywhere" : "here"}
        onChange={(place) => useHistoryView.setState({ everywhere: place === "everywhere" })}
      />
      <IconButton icon={Trash2} label="Delete this day" onClick={() => showDeletion(day)} />
    </header>
  );
}

function NothingThatDay() {
  const { tabs } = useWorkspace();
  const isOff = useCompanionStatus().data?.capture === "off";
  return (
    <div className="empty stack">
      <p>
        No episode and no run on this day.{" "}
        {isOff
          ? "Recording is off."
          : "Work in a connected editor appears here as it happens, and stays for 30 days."}
      </p>
      <button
        className="button"
        onClick={() => tabs.show({ kind: isOff ? "consent" : "companion" })}
      >
        {isOff ? "See what it would record" : "Open the settings"}
      </button>
    </div>
  );
}
