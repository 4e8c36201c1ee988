// The one name and colour that an author has everywhere in the page.
import type { Author } from "@sidebench/client";
import type { CSSProperties } from "react";

/** Well apart from each other and from the person's blue. */
const RUN_HUES = [50, 305, 150, 350, 195, 95, 20, 328];

export function authorColour({ kind, name }: Author): string {
  if (kind === "person") return "var(--accent)";
  if (kind !== "run") return "var(--muted)";
  let hash = 0;
  for (const character of name) hash = (hash * 31 + (character.codePointAt(0) ?? 0)) % 1_000_003;
  const hue = RUN_HUES[hash % RUN_HUES.length];
  return `light-dark(oklch(0.53 0.14 ${hue}), oklch(0.78 0.12 ${hue}))`;
}

/** Sets `--author`, for the style sheets to use on this element and below it. */
export function authorStyle(author: Author): CSSProperties {
  return { "--author": authorColour(author) } as CSSProperties;
}

export function authorLabel({ kind, name }: Author): string {
  return kind === "outside" ? "Another program" : name;
}
