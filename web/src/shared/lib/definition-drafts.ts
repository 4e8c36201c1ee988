// Unsaved text of definitions. It is kept in the browser until it is saved or discarded.
import { KINDS, type DefinitionId, type Kind } from "@sidebench/client/display/definitions";
import { useMemo } from "react";
import { readStored, useStored, useStoredKeys, writeStored } from "./stored";

export interface Draft {
  text: string;
  /** The version that the text started from, or 0 if there was no file. */
  base: number;
}

const PREFIX = "definition:";

/** The storage key of a draft. A home definition has the same key in every workspace. */
export function draftKey({ kind, name, source }: DefinitionId, root: string): string {
  return `${PREFIX}${kind}:${name}:${source === "workspace" ? root : source}`;
}

/** The definition that a key is for, unless it is another workspace's. */
export function idInKey(key: string, root: string): DefinitionId | null {
  const [, kind = "", name = "", place] = key.match(/^definition:(\w+):([^:]+):(.+)$/s) ?? [];
  if (!Object.hasOwn(KINDS, kind) || (place !== "home" && place !== root)) return null;
  return { kind: kind as Kind, name, source: place === "home" ? "home" : "workspace" };
}

function draftIn(value: unknown): Draft | null {
  const { text, base } = (value ?? {}) as Partial<Record<keyof Draft, unknown>>;
  return typeof text === "string" && typeof base === "number" ? { text, base } : null;
}

export function readDraft(key: string): Draft | null {
  return draftIn(readStored(key));
}

export function keepDraft(key: string, draft: Draft | null): void {
  writeStored(key, draft);
}

export function useDraft(key: string): Draft | null {
  return draftIn(useStored(key));
}

export function useDraftIds(root: string): DefinitionId[] {
  const keys = useStoredKeys(PREFIX);
  return useMemo(() => keys.flatMap((key) => idInKey(key, root) ?? []), [keys, root]);
}
