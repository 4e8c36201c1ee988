// Which part of the history the user is looking at. It outlives a change of tab and a reload.
import { create } from "zustand";
import { windowStorage } from "../../shared/lib/storage";
import { dayOf, type Span } from "./day";

interface HistoryView {
  day: Span;
  /** All workspaces and sites, and not only this workspace. */
  everywhere: boolean;
  /** The id of the day's chosen episode or run. */
  chosen: string | null;
}

const KEY = "history-view";

export const useHistoryView = create<HistoryView>(() => ({
  day: dayOf(Date.now()),
  everywhere: false,
  chosen: null,
  ...(windowStorage.read(KEY) as Partial<HistoryView> | null),
}));

useHistoryView.subscribe((view) => windowStorage.write(KEY, view));
