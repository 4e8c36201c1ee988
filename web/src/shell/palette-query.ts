// Reads what is typed into the palette.
import type { Place } from "../shared/open-files/places";

export interface FileQuery {
  name: string;
  place: Place | undefined;
}

export type PaletteQuery =
  | { kind: "commands" | "runs"; words: string[] }
  | { kind: "line"; place: Place | undefined }
  | ({ kind: "files" } & FileQuery)
  // A path such as `@types/node` starts like the query for a workspace, so it is both.
  | ({ kind: "workspaces"; words: string[] } & FileQuery);

export function parseQuery(text: string): PaletteQuery {
  const words = text.slice(1).toLowerCase().split(/\s+/).filter(Boolean);
  if (text.startsWith(">")) return { kind: "commands", words };
  if (text.startsWith("#")) return { kind: "runs", words };
  const [, name = "", line, column] = /^(.*?)(?::(\d*)(?::(\d*))?)?$/s.exec(text.trim()) ?? [];
  const place = line
    ? { line: Number(line), from: Math.max(Number(column ?? 1) - 1, 0), isInTab: true }
    : undefined;
  if (text.startsWith("@")) return { kind: "workspaces", words, name, place };
  return name === "" && line !== undefined
    ? { kind: "line", place }
    : { kind: "files", name, place };
}

/** Whether each word begins a word of `title`. */
export function matchesWords(title: string, words: string[]): boolean {
  const spaced = ` ${title.toLowerCase().replaceAll("/", " ")}`;
  return words.every((word) => spaced.includes(` ${word.replaceAll("/", " ").trim()}`));
}
