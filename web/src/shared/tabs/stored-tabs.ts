// Keeps this browser tab's local tabs across a reload. The daemon keeps those of files and canvases.
import { windowStorage } from "../lib/storage";
import type { Tab } from "./tab-kinds";
import type { Tabs } from "./tabs";

interface Stored {
  tabs: Tab[];
  activeId: string | null;
}

/** The form in which a tab is stored, or null if it is not. */
function storable(tab: Tab): Tab | null {
  switch (tab.kind) {
    case "file":
    case "canvas":
    case "incoming":
      return null;
    case "run":
      return { ...tab, atRequest: undefined };
    // The frame's address signs the browser in, so it is not stored.
    case "embedded":
      return { ...tab, target: { runId: tab.runId }, frame: { state: "starting" } };
    default:
      return tab;
  }
}

/** Adds the tabs that were open before the reload, and stores them from now on. */
export function restoreLocalTabs(tabs: Tabs, root: string): void {
  const key = `tabs:${root}`;
  const stored = windowStorage.read(key) as Stored | null;
  for (const tab of stored?.tabs ?? []) tabs.add(tab);
  const active = tabs.all.find(({ id }) => id === stored?.activeId) ?? tabs.active ?? tabs.all[0];
  if (active !== tabs.active) tabs.activate(active);

  tabs.store.subscribe((state) => {
    const kept = state.tabs.map(storable).filter((tab) => tab !== null);
    const activeId = kept.find(({ id }) => id === state.activeId)?.id ?? null;
    windowStorage.write(key, { tabs: kept, activeId } satisfies Stored);
  });
}
