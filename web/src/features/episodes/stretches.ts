// A day's episodes and runs as one list, in the order in which they began.
import type { Episode, Run } from "@sidebench/client";
import { isLive } from "@sidebench/client/display/runs";
import { overlaps, type Span } from "./day";

export type Stretch = Span & { id: string } & (
    { episode: Episode; run?: undefined } | { run: Run; episode?: undefined }
  );

export function spanOf({ started_at, ended_at }: Episode): Span {
  return { from: Date.parse(started_at), to: Date.parse(ended_at) };
}

export function stretchesOf(day: Span, episodes: Episode[], runs: Run[], now: number): Stretch[] {
  const ofRun = (run: Run): Stretch => {
    const from = Date.parse(run.created_at);
    const to = isLive(run) ? Math.max(now, from) : Date.parse(run.ended_at ?? run.created_at);
    return { id: run.id, from, to, run };
  };
  const ofEpisode = (episode: Episode): Stretch => ({
    id: episode.id,
    ...spanOf(episode),
    episode,
  });
  return [...episodes.map(ofEpisode), ...runs.map(ofRun)]
    .filter((stretch) => overlaps(stretch, day))
    .sort((a, b) => a.from - b.from);
}
