// Small pieces of wording.
import { adviceOf, type Problem } from "../index";

export function count(amount: number, noun: string, plural = `${noun}s`): string {
  return `${amount.toLocaleString("en")} ${amount === 1 ? noun : plural}`;
}

/** The first few names, and how many more there are. */
export function someOf(names: string[], most = 3): string {
  const shown = names.slice(0, most).join(", ");
  return names.length > most ? `${shown} and ${names.length - most} more` : shown;
}

/** An error as a sentence or two: what happened, then what to do. */
export function explain(error: unknown): string {
  return error instanceof Error ? explainProblem(error) : sentence(String(error));
}

export function explainProblem(problem: Problem): string {
  const advice = adviceOf(problem);
  return advice ? `${sentence(problem.message)} ${sentence(advice)}` : sentence(problem.message);
}

export function sentence(text: string): string {
  return /[.!?]\s*$/.test(text) ? text : `${text}.`;
}

/** The daemon gives the bytes of a name that is not UTF-8 as private-use characters. */
export function readable(name: string): string {
  return name.replace(/[\u{10ff80}-\u{10ffff}]/gu, "\ufffd");
}

/** A clock time for today and a date otherwise. Neither goes stale, as "2 minutes ago" would. */
export function shortTime(at: string, now = new Date()): string {
  const time = new Date(at);
  return time.toDateString() === now.toDateString()
    ? time.toLocaleTimeString(undefined, { hour: "2-digit", minute: "2-digit" })
    : time.toLocaleDateString(undefined, { month: "short", day: "numeric" });
}

/** A clock time, with its date unless that is today. */
export function dayAndTime(at: string, now = new Date()): string {
  const day = shortTime(at, now);
  const time = shortTime(at, new Date(at));
  return day === time ? time : `${day}, ${time}`;
}

export function fullTime(at: string): string {
  return new Date(at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
}
