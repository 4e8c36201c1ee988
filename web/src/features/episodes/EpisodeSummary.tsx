// An episode in two lines: its files and its last result, then where, how much and when.
import type { Episode } from "@sidebench/client";
import { fullTime } from "@sidebench/client/display/words";
import { useWorkspace } from "../../shared/workspace/context";
import { placeOf, summaryOf, titleOf } from "./episodes";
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
  const [last] = episode.verifications;
  return (
    <div className="summary">
      <div>
        <span className="clip grow">{titleOf(episode, words)}</span>
        {last && <ResultIcon {...last} />}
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
