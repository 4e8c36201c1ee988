// Hooks on the tab that is showing.
import { useCallback, useEffect, useEffectEvent, useSyncExternalStore } from "react";
import { useStore } from "zustand";
import type { FileState } from "../open-files/open-file";
import type { Tab } from "../tabs/tab-kinds";
import { useWorkspace } from "./context";

export function useActiveTab(): Tab | undefined {
  const { tabs } = useWorkspace();
  return useStore(tabs.store, (state) => state.tabs.find(({ id }) => id === state.activeId));
}

/** Selects from the active tab's file, if it is a file. */
export function useActiveFile<Value>(select: (file: FileState) => Value): Value | undefined {
  const tab = useActiveTab();
  const file = tab?.kind === "file" ? tab.file : undefined;
  const subscribe = useCallback(
    (notify: () => void) => file?.store.subscribe(notify) ?? (() => {}),
    [file],
  );
  return useSyncExternalStore(subscribe, () => file && select(file.state));
}

/**
 * Calls `focus` when the user has asked for the tab that this component is in. `takeIfLost` also
 * does so if the component appears while nothing has the focus.
 */
export function useTabFocus(focus: () => void, { takeIfLost = false } = {}): void {
  const { store } = useWorkspace().tabs;
  const wanted = useStore(store, ({ focusId }) => focusId !== null);
  const take = useEffectEvent(focus);
  useEffect(() => {
    if (wanted) store.setState({ focusId: null });
    if (wanted || (takeIfLost && document.activeElement === document.body)) take();
  }, [store, wanted, takeIfLost]);
}
