// Commit messages that are being written. They outlive their box and a reload.
import { readStored, useStored, writeStored } from "../../shared/lib/stored";

/** `owner` is a run's id or "mine" for one author's commit, and "panel" for the git panel's. */
export function messageKey(root: string, owner = "panel"): string {
  return `commit-message:${owner}:${root}`;
}

function textIn(stored: unknown): string | undefined {
  const text: unknown = Reflect.get(Object(stored), "text");
  return typeof text === "string" ? text : undefined;
}

export function useMessage(key: string): string | undefined {
  return textIn(useStored(key));
}

export function readMessage(key: string): string {
  return textIn(readStored(key)) ?? "";
}

export function writeMessage(key: string, text: string): void {
  writeStored(key, { text });
}

/** Forgets a committed message, unless the user has typed on while a hook ran. */
export function forgetMessage(key: string, committed: string): void {
  if (readMessage(key) === committed) writeStored(key, null);
}
