// The images and selections of unsent prompts. They outlive a reload and are the same in every
// browser tab. They are in IndexedDB, because one image could fill the storage of unsaved text.
import type { Draft } from "@sidebench/client";
import { create } from "zustand";

export type Attached = Pick<Draft, "images" | "selections">;

export const NOTHING_ATTACHED: Attached = { images: [], selections: [] };

const NAME = "sidebench:attachments";
const TABLE = "prompts";
/** This also holds what the browser refused to store, so that attaching works regardless. */
const useAll = create<Record<string, Attached>>(() => ({}));
const otherTabs = new BroadcastChannel(NAME);
let database: IDBDatabase | undefined;

function resultOf<Result>(request: IDBRequest<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error ?? new Error("The browser's storage failed."));
  });
}

/** Reads what is stored, and follows other browser tabs from then on. */
export async function restoreAttachments(): Promise<void> {
  otherTabs.onmessage = ({ data }: MessageEvent<Record<string, Attached>>) => useAll.setState(data);
  const opening = indexedDB.open(NAME);
  opening.onupgradeneeded = () => opening.result.createObjectStore(TABLE, { keyPath: "key" });
  database = await resultOf(opening);
  const reading = database.transaction(TABLE).objectStore(TABLE).getAll();
  for (const { key, attached } of (await resultOf(reading)) as {
    key: string;
    attached: Attached;
  }[]) {
    useAll.setState((all) => ({ [key]: attached, ...all }));
  }
}

export function readAttached(key: string): Attached {
  return useAll.getState()[key] ?? NOTHING_ATTACHED;
}

export function useAttached(key: string): Attached {
  return useAll((all) => all[key] ?? NOTHING_ATTACHED);
}

export function writeAttached(key: string, { images, selections }: Attached): void {
  const before = readAttached(key);
  if (images === before.images && selections === before.selections) return;
  const attached = { images, selections };
  useAll.setState({ [key]: attached });
  otherTabs.postMessage({ [key]: attached });
  try {
    const table = database?.transaction(TABLE, "readwrite").objectStore(TABLE);
    if (images.length + selections.length === 0) table?.delete(key);
    else table?.put({ key, attached });
  } catch {
    // The browser has closed the database, as it does when the site's data is cleared.
  }
}
