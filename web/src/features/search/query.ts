// The search panel's query. It is global, because the panel unmounts when hidden.
import { create } from "zustand";
import { showPanel } from "../../shared/workspace/layout";

export const useSearchQuery = create(() => ({
  pattern: "",
  globs: "",
  matchCase: false,
  regex: false,
}));

/** Shows the panel, searching for `text` if there is any. */
export function searchFor(text: string): void {
  if (text !== "") useSearchQuery.setState({ pattern: text, regex: false });
  showPanel("search");
}
