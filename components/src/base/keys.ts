// Ctrl, or ⌘ on a Mac, with another key.
import type { KeyboardEvent } from "react";

export function isMac(): boolean {
  return navigator.platform.startsWith("Mac");
}

export function isModKey(event: KeyboardEvent, key: string): boolean {
  return event.key === key && (event.ctrlKey || event.metaKey);
}

export function modKeyLabel(key: string): string {
  return (isMac() ? "⌘" : "Ctrl+") + key;
}
