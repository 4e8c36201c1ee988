// The user's choices of appearance, kept in this browser.
import { create } from "zustand";
import { browserStorage } from "../lib/storage";

interface Preferences {
  theme: "system" | "light" | "dark";
  wrap: boolean;
  sidebarWidth: number;
}

const DEFAULTS: Preferences = { theme: "system", wrap: false, sidebarWidth: 280 };

export const usePreferences = create<Preferences>(() => ({
  ...DEFAULTS,
  ...(browserStorage.read("preferences") as Partial<Preferences> | null),
}));

function systemIsDark(): boolean {
  return matchMedia("(prefers-color-scheme: dark)").matches;
}

/**
 * Switches between light and dark. Choosing the system's theme goes back to following the system.
 */
export function toggleTheme(): void {
  const { theme } = usePreferences.getState();
  const toDark = theme === "system" ? !systemIsDark() : theme === "light";
  const chosen = toDark ? "dark" : "light";
  usePreferences.setState({ theme: toDark === systemIsDark() ? "system" : chosen });
}

function showTheme({ theme }: Preferences): void {
  document.documentElement.dataset.theme = theme;
}

showTheme(usePreferences.getState());
usePreferences.subscribe((preferences) => {
  showTheme(preferences);
  browserStorage.write("preferences", preferences);
});
