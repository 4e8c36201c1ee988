// A prompt that outlives a reload until it is sent: its text, options and attachments.
import type { ChosenOptions, Draft } from "@sidebench/client";
import { readStored, storedText, useStored, useStoredText, writeStored } from "./stored";
import { readAttached, useAttached, writeAttached } from "./stored-attachments";

function optionsKey(key: string): string {
  return `options:${key}`;
}

function optionsIn(stored: unknown): ChosenOptions {
  return typeof stored === "object" && stored !== null ? (stored as ChosenOptions) : {};
}

export function useStoredDraft(key: string): Draft {
  const [text] = useStoredText(key);
  return { text, options: optionsIn(useStored(optionsKey(key))), ...useAttached(key) };
}

export function updateStoredDraft(key: string, change: (draft: Draft) => Draft): void {
  const options = optionsIn(readStored(optionsKey(key)));
  const draft = change({ text: storedText(key), options, ...readAttached(key) });
  writeStored(key, draft.text || null);
  writeStored(optionsKey(key), Object.keys(draft.options).length > 0 ? draft.options : null);
  writeAttached(key, draft);
}
