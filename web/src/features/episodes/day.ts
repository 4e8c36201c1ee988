// Local days, and the positions of time spans on a day's axis.

/** Unix milliseconds. A day does not include its `to`. */
export interface Span {
  from: number;
  to: number;
}

export const HOUR_MS = 3_600_000;
/** The shortest axis, so that one short episode does not fill the chart. */
const MIN_HOURS = 4;
const MAX_TICKS = 8;

/** The day that contains `time`, or the one `later` days after it. It can have 23 or 25 hours. */
export function dayOf(time: number, later = 0): Span {
  const at = new Date(time);
  const midnight = (days: number) =>
    new Date(at.getFullYear(), at.getMonth(), at.getDate() + days).getTime();
  return { from: midnight(later), to: midnight(later + 1) };
}

/** Converts a span to the daemon's range, which includes both of its ends. */
export function rangeOf({ from, to }: Span): { from: string; to: string } {
  return { from: new Date(from).toISOString(), to: new Date(to - 1).toISOString() };
}

export function overlaps(span: Span, day: Span): boolean {
  return span.from < day.to && span.to >= day.from;
}

export interface Axis extends Span {
  ticks: number[];
}

/** The whole hours of the day that hold all of `spans`. */
export function axisOf(day: Span, spans: Span[]): Axis {
  const hoursTo = (time: number) => (time - day.from) / HOUR_MS;
  const length = hoursTo(day.to);
  const earliest = Math.floor(hoursTo(Math.min(day.to, ...spans.map(({ from }) => from))));
  const latest = Math.floor(hoursTo(Math.max(day.from, ...spans.map(({ to }) => to)))) + 1;
  const first = Math.max(Math.min(earliest, Math.floor(length) - MIN_HOURS), 0);
  const last = Math.min(Math.max(latest, first + MIN_HOURS), length);
  const step = Math.ceil((last - first) / MAX_TICKS);
  const ticks: number[] = [];
  for (let hour = first; hour < last; hour += step) ticks.push(day.from + hour * HOUR_MS);
  return { from: day.from + first * HOUR_MS, to: day.from + last * HOUR_MS, ticks };
}

/** A span's position and width, in percent of the axis. What lies beyond midnight is cut off. */
export function placeOn(axis: Span, { from, to }: Span) {
  const percent = (time: number) =>
    Math.min(Math.max((time - axis.from) / (axis.to - axis.from), 0), 1) * 100;
  const left = percent(from);
  return {
    left,
    width: Math.max(percent(to) - left, 0),
    startsEarlier: from < axis.from,
    endsLater: to > axis.to,
  };
}

export function dateLabel({ from }: Span): string {
  const parts = { weekday: "short", month: "short", day: "numeric" } as const;
  return new Date(from).toLocaleDateString(undefined, parts);
}

export function dayLabel(day: Span, now: number): string {
  if (day.from === dayOf(now).from) return "Today";
  return day.from === dayOf(now, -1).from ? "Yesterday" : dateLabel(day);
}

export function lengthLabel({ from, to }: Span): string {
  const minutes = Math.round((to - from) / 60_000);
  if (minutes < 1) return "under a minute";
  const hours = Math.floor(minutes / 60);
  const rest = minutes % 60;
  return [hours > 0 && `${hours} h`, rest > 0 && `${rest} min`].filter(Boolean).join(" ");
}
