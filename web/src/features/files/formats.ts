// Kinds of file, and the names that people know encodings and line ends by.
import type { Conversion, Format } from "../../shared/open-files/open-file";

export const ENCODINGS: Record<Format["encoding"], string> = {
  "utf-8": "UTF-8",
  "utf-8-bom": "UTF-8 with BOM",
  "utf-16le": "UTF-16 LE",
  "utf-16be": "UTF-16 BE",
  "windows-1252": "Windows-1252",
};

export const LINE_ENDINGS: Record<Format["line_ending"], string> = {
  lf: "LF",
  crlf: "CRLF",
  mixed: "Mixed line ends",
};

export function conversionLabel({ encoding, line_ending }: Conversion): string {
  const names = [encoding && ENCODINGS[encoding], line_ending && LINE_ENDINGS[line_ending]];
  return names.filter(Boolean).join(" and ");
}

export function isMarkdown(path: string): boolean {
  return /\.(md|markdown)$/i.test(path);
}
