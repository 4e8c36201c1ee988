// The one colour that an author has everywhere in the page.
import type { Author } from "@sidebench/client";
import type { CSSProperties } from "react";
import { browserStorage } from "../lib/storage";

/** These hues are well apart from each other and from the user's blue. */
const RUN_HUES = [50, 185, 305, 145, 350, 95, 20, 215];
const MAX_REMEMBERED = 256;

let agents: unknown[] = [];

/**
 * Agents take the hues in the order first seen. A hash of the name would often give two the same.
 */
function hueOf(name: string): number | undefined {
  if (!agents.includes(name)) {
    const stored = browserStorage.read("agents");
    if (Array.isArray(stored) && stored.length > agents.length) agents = stored;
    if (!agents.includes(name)) agents.push(name);
    browserStorage.write("agents", agents.length > MAX_REMEMBERED ? null : agents);
  }
  return RUN_HUES[agents.indexOf(name) % RUN_HUES.length];
}

export function authorColour({ kind, name }: Pick<Author, "kind" | "name">): string {
  if (kind === "person") return "var(--accent)";
  if (kind === "sidebench") return "var(--text)";
  if (kind !== "run") return "var(--muted)";
  const hue = hueOf(name);
  return `light-dark(oklch(0.53 0.14 ${hue}), oklch(0.78 0.12 ${hue}))`;
}

/** Sets `--author`, for the style sheets to use on this element and below it. */
export function authorStyle(author: Author): CSSProperties {
  return { "--author": authorColour(author) } as CSSProperties;
}
