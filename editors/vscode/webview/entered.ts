// What the user has entered here. Each change goes to the extension, which outlives this webview.
import type { Draft } from "@sidebench/client";
import { useSyncExternalStore } from "react";
import { BLANK, type Entered } from "../src/client/transcript/protocol";
import { editor } from "./editor";

let entered = BLANK;
const listeners = new Set<() => void>();

function subscribe(notify: () => void): () => void {
  listeners.add(notify);
  return () => listeners.delete(notify);
}

export function useEntered(): Entered {
  return useSyncExternalStore(subscribe, () => entered);
}

export function restoreEntered(kept: Entered): void {
  entered = kept;
  for (const notify of listeners) notify();
}

export function enter(change: Partial<Entered>): void {
  restoreEntered({ ...entered, ...change });
  editor.postMessage({ type: "enter", change });
}

export function updateDraft(change: (draft: Draft) => Draft): void {
  const { text, selections, options, images } = change(entered);
  // Images are large, so they do not travel with each key.
  enter({ text, selections, options, ...(images !== entered.images && { images }) });
}
