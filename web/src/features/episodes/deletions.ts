// The parts of the history that can be deleted, with the request and the warning for each.
import type { Episode, RequestOf } from "@sidebench/client";
import { count } from "@sidebench/client/display/words";
import { dateLabel, HOUR_MS, rangeOf, type Span } from "./day";
import { timesOf } from "./episodes";

export type Target =
  | { kind: "episode"; episode: Episode }
  | { kind: "hour" }
  | { kind: "day"; day: Span }
  | { kind: "workspace"; root: string }
  | { kind: "app"; id: string; name: string }
  | { kind: "all" };

/**
 * The daemon accepts observations up to this far ahead of its clock, so a deletion covers them too.
 */
const CLOCK_LEAD_MS = 5_000;

export function requestFor(target: Target, now: number): RequestOf<"episodes::delete"> {
  switch (target.kind) {
    case "episode":
      return { episode_id: target.episode.id };
    case "hour":
      return rangeOf({ from: now - HOUR_MS, to: now + CLOCK_LEAD_MS + 1 });
    case "day":
      return rangeOf(target.day);
    case "workspace":
      return { root: target.root };
    case "app":
      return { app: target.id };
    case "all":
      return { all: true };
  }
}

function describeTarget(target: Target): string {
  switch (target.kind) {
    case "episode":
      return `in ${target.episode.root} in this episode (${timesOf(target.episode)})`;
    case "hour":
      return "in the last hour, in every workspace and site";
    case "day":
      return `on ${dateLabel(target.day)}, in every workspace and site`;
    case "workspace":
      return `in ${target.root} and its subfolders, on any day`;
    case "app":
      return `from ${target.name}, in any place and on any day`;
    case "all":
      return "from every app, in any place and on any day";
  }
}

export function warningFor(target: Target): string {
  return `This deletes all that was recorded ${describeTarget(target)}. Copies of the history in the transcripts of runs go too. Your files stay. It cannot be undone.`;
}

export function outcomeOf(deleted: number): string {
  return deleted === 0
    ? "There was nothing to delete."
    : `Deleted ${count(deleted, "observation")}.`;
}
