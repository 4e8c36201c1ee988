// Values that outlive a reload and are the same in every browser tab, such as a half-typed prompt.
import { useMemo, useSyncExternalStore } from "react";
import { browserStorage } from "./storage";

/** The cache also holds values that storage refused, so that typing works when it is full. */
const cache = new Map<string, unknown>();
const listeners = new Set<() => void>();

function subscribe(notify: () => void): () => void {
  listeners.add(notify);
  return () => listeners.delete(notify);
}

function notifyAll(): void {
  for (const notify of listeners) notify();
}

export function readStored(key: string): unknown {
  if (!cache.has(key)) cache.set(key, browserStorage.read(key));
  return cache.get(key);
}

/** Stores a value. Null removes it. */
export function writeStored(key: string, value: unknown): void {
  cache.set(key, value);
  browserStorage.write(key, value);
  notifyAll();
}

export function useStored(key: string): unknown {
  return useSyncExternalStore(subscribe, () => readStored(key));
}

/** The keys that start with `prefix` and hold a value. */
export function useStoredKeys(prefix: string): string[] {
  // The keys are joined into one string, because a snapshot must compare equal while nothing
  // changes.
  const joined = useSyncExternalStore(subscribe, () =>
    [...new Set([...browserStorage.keys(prefix), ...cache.keys()])]
      .filter((key) => key.startsWith(prefix) && readStored(key) !== null)
      .sort()
      .join("\0"),
  );
  return useMemo(() => (joined === "" ? [] : joined.split("\0")), [joined]);
}

export function storedText(key: string): string {
  const value = readStored(key);
  return typeof value === "string" ? value : "";
}

export function useStoredText(key: string): [string, (text: string) => void] {
  const text = useSyncExternalStore(subscribe, () => storedText(key));
  return [text, (typed) => writeStored(key, typed || null)];
}

browserStorage.watch((key) => {
  cache.delete(key);
  notifyAll();
});
