// Which side panel and which overlay are showing.
import { create } from "zustand";
import type { Workspace } from "./workspace";

export type PanelId =
  | "files"
  | "search"
  | "git"
  | "changes"
  | "timeline"
  | "runs"
  | "attention"
  | "definitions"
  | "schedules"
  | "canvases"
  | "companion";

/** Below this width the side panel covers the editor. The style sheets use the same figure. */
const NARROW = "(max-width: 720px)";

interface Layout {
  panel: PanelId;
  sidebarOpen: boolean;
  /** Counts the requests to focus the panel. */
  panelFocus: number;
  /** The text that the palette opens with, or null while it is closed. */
  palette: string | null;
}

export const useLayout = create<Layout>(() => ({
  panel: "files",
  sidebarOpen: !matchMedia(NARROW).matches,
  panelFocus: 0,
  palette: null,
}));

export function showPanel(panel: PanelId): void {
  useLayout.setState(({ panelFocus }) => ({
    panel,
    sidebarOpen: true,
    panelFocus: panelFocus + 1,
  }));
}

export function toggleSidebar(): void {
  useLayout.setState(({ sidebarOpen }) => ({ sidebarOpen: !sidebarOpen }));
}

/** Toggles the side panel. If it had the focus, the active tab takes it. */
export function toggleSidebarByKey({ tabs }: Workspace): void {
  const hadKeyboard = document.activeElement?.closest(".sidebar");
  toggleSidebar();
  if (hadKeyboard) tabs.activate(tabs.active);
}

export function coversEditor(): boolean {
  return useLayout.getState().sidebarOpen && matchMedia(NARROW).matches;
}

export function uncoverEditor(): void {
  if (coversEditor()) useLayout.setState({ sidebarOpen: false });
}

export function openPalette(text: string): void {
  useLayout.setState({ palette: text });
}
