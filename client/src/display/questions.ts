// Turns what a person enters in an agent's question into its answer.
import type { Question, QuestionField } from "../index";

/** What a field's control holds: a list for `any_of`, and text for every other kind. */
export type FieldEntry = string | string[];
export type Entries = Record<string, FieldEntry>;

/** What was entered, and for which question. It never has a secret field. */
export interface KeptEntries {
  about: string;
  entries: Entries;
}

export const YES_OR_NO: QuestionField["choices"] = [
  { value: "true", name: "Yes", description: null },
  { value: "false", name: "No", description: null },
];

/** The id is no part of this, so that a question that is asked again after a restart is the same. */
function signatureOf({ message, fields }: Question): string {
  return JSON.stringify([message, fields]);
}

export function keepEntries(question: Question, entries: Entries): KeptEntries {
  return { about: signatureOf(question), entries };
}

export function entriesFor(question: Question, kept: KeptEntries | null | undefined): Entries {
  return kept?.about === signatureOf(question) ? kept.entries : {};
}

/** A field that the person has not touched holds its default. */
export function entryOf(field: QuestionField, entries: Entries): FieldEntry {
  const entered = Object.hasOwn(entries, field.name) ? entries[field.name] : undefined;
  if (entered !== undefined) return entered;
  const usual = field.default as string | number | boolean | string[] | null;
  if (field.kind === "any_of") return Array.isArray(usual) ? usual : [];
  return String(usual ?? "");
}

/** Null declines. It throws if a number is malformed, and the daemon checks the rest. */
export function answerOf(question: Question, entries: Entries | null) {
  const { request_id } = question;
  return entries
    ? { request_id, content: contentOf(question, entries) }
    : { request_id, allow: false };
}

/** An empty field is left out. */
function contentOf({ fields }: Question, entries: Entries): Record<string, unknown> {
  const content: [string, unknown][] = [];
  for (const field of fields) {
    const entry = entryOf(field, entries);
    if (Array.isArray(entry)) {
      if (entry.length > 0 || field.required) content.push([field.name, entry]);
    } else if (entry.trim() !== "") {
      content.push([field.name, valueOf(field, entry)]);
    }
  }
  return Object.fromEntries(content);
}

function valueOf({ kind, title }: QuestionField, text: string): unknown {
  if (kind === "boolean") return text === "true";
  if (kind !== "number" && kind !== "integer") return text;
  const number = Number(text);
  if (kind === "integer" ? Number.isSafeInteger(number) : Number.isFinite(number)) return number;
  throw new Error(`“${title}” needs ${kind === "integer" ? "a whole number" : "a number"}.`);
}
