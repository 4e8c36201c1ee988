// Turns a search's answer into rows, and a hit into a place in the editor.
import type { ReplyOf } from "@sidebench/client";
import type { Place } from "../../shared/open-files/places";

type Found = ReplyOf<"editor::search">["files"][number];
export type Hit = Found["hits"][number];

/** A matching line, or without `hit` the file that the next rows are in. */
export interface SearchRow {
  file: Found;
  hit?: Hit;
}

export function rowsOf(files: Found[]): SearchRow[] {
  return files.flatMap((file) => [{ file }, ...file.hits.map((hit) => ({ file, hit }))]);
}

export function placeOf({ line, offset, positions }: Hit): Place {
  const { start = 0, end = 0 } = positions?.[0] ?? {};
  return { line, from: (offset ?? 0) + start, to: (offset ?? 0) + end };
}

const LEAD = 16;
const LENGTH = 200;

/** The part of the line around its first match, and how many code points precede that part. */
export function excerptOf({ text, positions }: Hit): {
  text: string;
  offset: number;
  cut: boolean;
} {
  const first = positions?.[0]?.start ?? 0;
  const indent = Math.min(text.length - text.trimStart().length, first);
  const offset = Math.max(indent, first - LEAD);
  const shown = Array.from(text).slice(offset, offset + LENGTH);
  return { text: shown.join(""), offset, cut: offset > indent };
}

/** Splits at commas, except those inside braces such as `*.{ts,tsx}`. */
export function globsOf(text: string): string[] {
  return (text.match(/(?:\{[^}]*\}|[^,])+/g) ?? []).map((glob) => glob.trim()).filter(Boolean);
}
