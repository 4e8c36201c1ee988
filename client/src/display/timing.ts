// Converts a schedule's trigger between its form's fields, the API's type and words.
import type { Trigger } from "../index";
import { dateInputValue, laterTimes } from "./attention";
import { count } from "./words";

export const UNITS = { day: 86_400, hour: 3_600, minute: 60, second: 1 };
export type Unit = keyof typeof UNITS;

/** The form's fields for every kind of trigger, so that switching kinds loses no input. */
export interface Timing {
  kind: "cron" | "every" | "at";
  cron: string;
  timezone: string;
  amount: string;
  unit: Unit;
  /** The value of a date input. */
  at: string;
}

export function localZone(): string {
  return Intl.DateTimeFormat().resolvedOptions().timeZone;
}

function inLargestUnit(seconds: number): [amount: number, unit: Unit] {
  const unit = (Object.keys(UNITS) as Unit[]).find((one) => seconds % UNITS[one] === 0) ?? "second";
  return [seconds / UNITS[unit], unit];
}

function kindOf({ every_s, at }: Trigger): Timing["kind"] {
  if (at) return "at";
  return every_s ? "every" : "cron";
}

export function timingOf(trigger: Trigger = {}): Timing {
  const { cron, timezone, every_s, at } = trigger;
  const [amount, unit] = inLargestUnit(every_s ?? UNITS.hour);
  return {
    kind: kindOf(trigger),
    cron: cron ?? "0 9 * * 1-5",
    timezone: cron ? (timezone ?? "") : localZone(),
    amount: String(amount),
    unit,
    at: at ? dateInputValue(new Date(at)) : laterTimes().Tomorrow,
  };
}

/**
 * The trigger that the form describes, or null while a field is empty. The daemon validates the
 * rest.
 */
export function triggerOf({ kind, cron, timezone, amount, unit, at }: Timing): Trigger | null {
  switch (kind) {
    case "cron":
      return cron.trim() ? { cron: cron.trim(), timezone: timezone.trim() || undefined } : null;
    case "every":
      return Number(amount) > 0 ? { every_s: Math.round(Number(amount) * UNITS[unit]) } : null;
    case "at":
      return Number.isNaN(Date.parse(at)) ? null : { at: new Date(at).toISOString() };
  }
}

const DAYS: Record<string, string> = {
  "*": "Daily",
  "1-5": "Weekdays",
  ...Object.fromEntries(
    ["Sun", "Mon", "Tues", "Wednes", "Thurs", "Fri", "Satur", "Sun"].map((day, number) => [
      number,
      `${day}days`,
    ]),
  ),
};

/** Puts the commonest expressions into words, and leaves the others as they are. */
function cronLabel(cron: string): string {
  const [, minute = "", hour = "", days = ""] = cron.match(/^(\d+) (\d+) \* \* ([\d*-]+)$/) ?? [];
  return DAYS[days] ? `${DAYS[days]} at ${hour.padStart(2, "0")}:${minute.padStart(2, "0")}` : cron;
}

export function triggerLabel({ cron, timezone, every_s, at }: Trigger): string {
  if (cron) return `${cronLabel(cron)}, ${timezone ?? "the daemon's zone"}`;
  if (at) return `Once, ${dueTime(at)}`;
  return `Every ${durationLabel(every_s ?? 0).replace(/^1 /, "")}`;
}

export function durationLabel(seconds: number): string {
  return count(...inLargestUnit(seconds));
}

/** A due time on this browser's clock. It has a year only if that is not this one. */
export function dueTime(at: string, now = new Date()): string {
  const time = new Date(at);
  return time.toLocaleString(undefined, {
    weekday: "short",
    year: time.getFullYear() === now.getFullYear() ? undefined : "numeric",
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
  });
}
