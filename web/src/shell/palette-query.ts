// Reads what is typed into the palette.
import type { Place } from "../shared/open-files/places";

export type PaletteQuery =
  | { kind: "commands" | "runs" | "workspaces"; words: string[] }
  | { kind: "line"; place: Place | undefined }
  | { kind: "files"; name: string; place: Place | undefined };

const PREFIXES = { ">": "commands", "#": "runs", "@": "workspaces" } as const;

export function parseQuery(text: string): PaletteQuery {
  for (const [prefix, kind] of Object.entries(PREFIXES)) {
    if (text.startsWith(prefix)) {
      return { kind, words: text.slice(1).toLowerCase().split(/\s+/).filter(Boolean) };
    }
  }
  const [, name = "", line, column] = /^(.*?)(?::(\d*)(?::(\d*))?)?$/s.exec(text.trim()) ?? [];
  const place = line
    ? { line: Number(line), from: Math.max(Number(column ?? 1) - 1, 0) }
    : undefined;
  return name === "" && line !== undefined
    ? { kind: "line", place }
    : { kind: "files", name, place };
}

/** Whether each word begins a word of `title`. */
export function matchesWords(title: string, words: string[]): boolean {
  const spaced = ` ${title.toLowerCase().replaceAll("/", " ")}`;
  return words.every((word) => spaced.includes(` ${word.replaceAll("/", " ").trim()}`));
}
