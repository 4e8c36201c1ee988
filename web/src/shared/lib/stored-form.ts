// A form whose fields outlive Escape and a reload, and are the same in every browser tab.
import { useState } from "react";
import { digest } from "./digest";
import { readStored, storedText, useStored, writeStored } from "./stored";

export interface StoredForm<Fields> {
  values: Fields;
  /** The fields that differ from their initial values. Only these are stored. */
  changed: Partial<Fields>;
  set: (change: Partial<Fields>) => void;
  /** Forgets what was entered. Call it once the form has been sent. */
  clear: () => void;
  /** Whether the form opened with what was entered earlier, and has not been cleared since. */
  isRestored: boolean;
  /** The same request has the same key until `clear`, so a retry after a lost answer is no twin. */
  idempotencyKey: (request: unknown) => string;
}

/** A field that the user has not changed follows `initial`, also when that changes. */
export function useStoredForm<Fields extends object>(
  name: string,
  initial: Fields,
): StoredForm<Fields> {
  const key = `form:${name}`;
  const stored = useStored(key);
  const idKey = `form-id:${name}`;
  const [opened, setOpened] = useState({ key, wasFilled: stored !== null });
  if (opened.key !== key) setOpened({ key, wasFilled: stored !== null });
  const changed = changedFields(stored, initial);

  function set(change: Partial<Fields>) {
    const now = changedFields({ ...changedFields(readStored(key), initial), ...change }, initial);
    writeStored(key, Object.keys(now).length > 0 ? now : null);
  }

  function clear() {
    // The answer may come after the form was closed, opened again and filled with something else.
    if (JSON.stringify(readStored(key)) === JSON.stringify(stored)) writeStored(key, null);
    writeStored(idKey, null);
    setOpened({ key, wasFilled: false });
  }

  function idempotencyKey(request: unknown) {
    const id = storedText(idKey) || crypto.randomUUID();
    writeStored(idKey, id);
    return `${id}-${digest(JSON.stringify(request))}`;
  }

  const isRestored = opened.wasFilled && Object.keys(changed).length > 0;
  return { values: { ...initial, ...changed }, changed, set, clear, isRestored, idempotencyKey };
}

/** A field of another type than its initial value is left out, because storage may hold anything. */
function changedFields<Fields extends object>(stored: unknown, initial: Fields): Partial<Fields> {
  const changed: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(stored ?? {})) {
    const usual: unknown = Reflect.get(initial, name);
    const fits = typeOf(value) === typeOf(usual);
    if (fits && JSON.stringify(value) !== JSON.stringify(usual)) changed[name] = value;
  }
  return changed as Partial<Fields>;
}

/** Unlike `typeof`, this tells arrays and null from objects. */
function typeOf(value: unknown): string {
  return Object.prototype.toString.call(value);
}
