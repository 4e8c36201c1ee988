// Ctrl, or ⌘ on a Mac, with another key.
import type { KeyboardEvent } from "react";

export function isMac(): boolean {
  return navigator.platform.startsWith("Mac");
}

export function isModKey(event: KeyboardEvent, key: string): boolean {
  return event.key === key && (event.ctrlKey || event.metaKey);
}

/** A handler that acts on Enter with that key, once however long it is held. */
export function onModEnter(act: (event: KeyboardEvent) => void) {
  return (event: KeyboardEvent): void => {
    if (!isModKey(event, "Enter")) return;
    event.preventDefault();
    if (!event.repeat) act(event);
  };
}

export function modKeyLabel(key: string): string {
  return (isMac() ? "⌘" : "Ctrl+") + key;
}
