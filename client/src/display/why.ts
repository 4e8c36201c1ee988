// What a hover says of one line. All of it is plain text, and much of it comes from agents.
import type { LineCommit, Why } from "../index";
import { authorLabel } from "./authors";
import { shortSha } from "./commits";
import { escapeInvisible } from "./terminal";
import { dayAndTime } from "./words";

export interface WhyPart {
  label: string;
  quote?: string;
}

const MAX_CHARACTERS = 500;
const MAX_LINES = 8;

/** Empty if neither the journal nor git knows the line. */
export function describeWhy({ author, at, certainty, run, prompt, message, commit }: Why) {
  const parts: WhyPart[] = [];
  if (author) {
    const doubt = certainty === "inferred" ? " (inferred)" : "";
    const when = at ? `, ${dayAndTime(at)}` : "";
    parts.push({ label: `${authorLabel(author)} wrote this line${doubt}${when}` });
  }
  if (prompt) parts.push({ label: "It was asked", quote: startOf(prompt) });
  if (message) parts.push({ label: "Just before, it said", quote: endOf(message) });
  if (run?.command) parts.push({ label: "The command", quote: startOf(run.command) });
  if (commit) {
    // The note's agent is left out if the journal has named the author already.
    const label = commitLabel(author ? { ...commit, agent: null } : commit);
    parts.push({ label, quote: startOf(commit.summary) });
  }
  return parts.map(({ label, quote }) => ({
    label: escapeInvisible(label),
    quote: quote && escapeInvisible(quote),
  }));
}

export function commitLabel({ sha, author, agent, at }: LineCommit): string {
  const writer = agent ? `, written by ${agent}` : "";
  return `Committed in ${shortSha(sha)} by ${author}, ${dateOf(at)}${writer}`;
}

/** A commit may be years old, so its date has the year. */
export function dateOf(at: string): string {
  return new Date(at).toLocaleDateString(undefined, { dateStyle: "medium" });
}

function linesOf(text: string): string[] {
  return text.trim().split(/\r?\n/);
}

function startOf(text: string): string {
  const lines = linesOf(text);
  const start = Array.from(lines.slice(0, MAX_LINES).join("\n")).slice(0, MAX_CHARACTERS).join("");
  return start === lines.join("\n") ? start : `${start}…`;
}

function endOf(text: string): string {
  const lines = linesOf(text);
  const end = Array.from(lines.slice(-MAX_LINES).join("\n")).slice(-MAX_CHARACTERS).join("");
  return end === lines.join("\n") ? end : `…${end}`;
}
