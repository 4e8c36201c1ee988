// Predicates on key presses.
import { isModKey } from "@sidebench/components";
import type { KeyboardEvent } from "react";

const TAKES_LETTERS = "textarea, select, input:not([type=checkbox], [type=radio])";

export function submitOnModEnter(event: KeyboardEvent<HTMLFormElement>): void {
  if (!isModKey(event, "Enter")) return;
  event.preventDefault();
  event.currentTarget.requestSubmit();
}

/** Whether a one-letter shortcut may take this key. */
export function isUnmodifiedKey({ ctrlKey, altKey, metaKey, target }: KeyboardEvent): boolean {
  const takesLetters = target instanceof Element && target.matches(TAKES_LETTERS);
  return !ctrlKey && !altKey && !metaKey && !takesLetters;
}
