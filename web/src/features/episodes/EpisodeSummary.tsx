// An episode in two lines: its files and its outcome, then where, how much and when.
import type { Episode } from "@sidebench/client";
import { fullTime } from "@sidebench/client/display/words";
import { useWorkspace } from "../../shared/workspace/context";
import { outcomeOf, placeOf, summaryOf, titleOf } from "./episodes";
import { ResultIcon } from "./ResultIcon";

interface Props {
  episode: Episode;
  /** What was searched for, in lower case. */
  words?: string[];
  /** The time to show. */
  at: string;
}

export function EpisodeSummary({ episode, words, at }: Props) {
  const { root } = useWorkspace().api;
  const outcome = outcomeOf(episode);
  return (
    <div className="summary">
      <div>
        <span className="clip grow">{titleOf(episode, words)}</span>
        {outcome && <ResultIcon {...outcome} />}
      </div>
      <div className="muted">
        <span className="clip grow" title={episode.root}>
          {episode.root !== root && `${placeOf(episode)} · `}
          {summaryOf(episode)}
        </span>
        <time dateTime={episode.started_at} title={fullTime(episode.started_at)}>
          {at}
        </time>
      </div>
    </div>
  );
}
