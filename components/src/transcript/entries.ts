// Turns a run's append-only message log into the entries that are shown.
import type { Message, MessageOf } from "@sidebench/client";
import { passagesOf } from "./passages";

/** The current state of a message. Its key stays the same while it grows or is replaced. */
export type Entry = Message & { key: string };

function keyOf(message: Message): string {
  if (message.kind === "plan") return `plan:${message.invocation_id}`;
  if (message.kind === "tool_call") return `tool:${message.invocation_id}:${message.tool_call_id}`;
  return String(message.id);
}

/**
 * Adds messages to the entries. Unaffected entries keep their identity, so React does not render
 * them again.
 */
export function withMessages(before: Entry[], messages: Message[]): Entry[] {
  const entries = [...before];
  const places = new Map(entries.map(({ key }, index) => [key, index]));
  for (const message of messages) {
    if (message.kind === "text" || message.kind === "thought") {
      appendText(entries, message);
      continue;
    }
    const key = keyOf(message);
    const place = places.get(key) ?? entries.length;
    places.set(key, place);
    entries[place] = { ...message, key };
  }
  return entries;
}

/** Adds streamed text to the last entry if it continues that entry, and as a new one otherwise. */
function appendText(entries: Entry[], message: MessageOf<"text" | "thought">): void {
  const key = keyOf(message);
  const last = entries.at(-1);
  const joins = last?.kind === message.kind && last.invocation_id === message.invocation_id;
  const whole = joins ? { ...last, text: last.text + message.text } : { ...message, key };
  if (joins) entries.pop();
  // A thought is not split, because it is shown as one collapsed line.
  const passages = whole.kind === "text" ? passagesOf(whole.text) : [whole.text];
  for (const [index, text] of passages.entries()) {
    entries.push({ ...whole, text, key: index === 0 ? whole.key : `${key}.${index}` });
  }
}

/** How much is rendered at once, in units of about one short entry. */
const PAGE_WEIGHT = 150;

function weightOf(entry: Entry | undefined): number {
  if (entry?.kind === "text") return 1 + entry.text.length / 150;
  return entry?.kind === "tool_call" ? 1 + 2 * entry.diffs.length : 1;
}

/** Where the page that ends at `end` starts. */
export function pageBefore(entries: Entry[], end: number): number {
  let start = end;
  for (let weight = 0; start > 0 && weight < PAGE_WEIGHT;) weight += weightOf(entries[--start]);
  return start;
}

/** Where the page that starts at `start` ends. */
export function pageAfter(entries: Entry[], start: number): number {
  let end = start;
  for (let weight = 0; end < entries.length && weight < PAGE_WEIGHT;) {
    weight += weightOf(entries[end++]);
  }
  return end;
}
