// Predicates on key presses.
import type { KeyboardEvent } from "react";

/** Whether this is Ctrl or ⌘ with `key`. */
export function isModKey(event: KeyboardEvent, key: string): boolean {
  return event.key === key && (event.ctrlKey || event.metaKey);
}

export function submitOnModEnter(event: KeyboardEvent<HTMLFormElement>): void {
  if (!isModKey(event, "Enter")) return;
  event.preventDefault();
  event.currentTarget.requestSubmit();
}

/** Whether a one-letter shortcut may take this key. */
export function isUnmodifiedKey({ ctrlKey, altKey, metaKey, target }: KeyboardEvent): boolean {
  const takesLetters = target instanceof HTMLTextAreaElement || target instanceof HTMLSelectElement;
  return !ctrlKey && !altKey && !metaKey && !takesLetters;
}
