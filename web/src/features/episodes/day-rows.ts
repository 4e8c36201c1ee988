// A day's episodes and runs as one list, in the order in which they began.
import type { Episode, Run } from "@sidebench/client";
import { isLive } from "@sidebench/client/display/runs";
import { overlaps, type Span } from "./day";

export type DayRow = Span & { id: string } & (
    { episode: Episode; run?: undefined } | { run: Run; episode?: undefined }
  );

export function spanOf({ started_at, ended_at }: Episode): Span {
  return { from: Date.parse(started_at), to: Date.parse(ended_at) };
}

export function dayRowsOf(day: Span, episodes: Episode[], runs: Run[], now: number): DayRow[] {
  const rows: DayRow[] = episodes.map((episode) => ({
    id: episode.id,
    ...spanOf(episode),
    episode,
  }));
  for (const run of runs) {
    const from = Date.parse(run.created_at);
    const to = isLive(run) ? Math.max(now, from) : Date.parse(run.ended_at ?? run.created_at);
    rows.push({ id: run.id, from, to, run });
  }
  return rows.filter((row) => overlaps(row, day)).sort((a, b) => a.from - b.from);
}
