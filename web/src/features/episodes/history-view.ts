// Which part of the history the user is looking at. It is kept while another tab is showing.
import { create } from "zustand";
import { dayOf } from "./day";

export const useHistoryView = create(() => ({
  day: dayOf(Date.now()),
  /** All workspaces and sites, and not only this workspace. */
  everywhere: false,
  /** The id of the day's chosen episode or run. */
  chosen: null as string | null,
}));
