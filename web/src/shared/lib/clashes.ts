// Helpers for resolving the clashes of a merge, which never run two lines into one.
import type { MergeRegion } from "@sidebench/client";

export type ClashRegion = Extract<MergeRegion, { kind: "conflict" }>;

export interface Merge {
  regions: MergeRegion[];
  /** The text chosen for each clash, by its index in `regions`. */
  choices: Record<number, string>;
}

export function clashesOf(regions: MergeRegion[]): ClashRegion[] {
  return regions.filter((region) => region.kind === "conflict");
}

/** A conflict that an earlier release left in the browser's storage has no `joined` at all. */
export function onlyTouches(clash: ClashRegion): clash is ClashRegion & { joined: string } {
  return typeof clash.joined === "string";
}

/** The choices that keep both changes wherever they only touch. */
export function joinedChoices(regions: MergeRegion[]): Merge["choices"] {
  const choices: Merge["choices"] = {};
  for (const [index, region] of regions.entries()) {
    if (region.kind === "conflict" && onlyTouches(region)) choices[index] = region.joined;
  }
  return choices;
}

/** The whole text. Null until every clash has a choice. */
export function resultOf({ regions, choices }: Merge): string | null {
  const parts = regions.map((region, at) => (region.kind === "merged" ? region.text : choices[at]));
  return parts.includes(undefined) ? null : parts.join("");
}

/** The lines of `text`, each with its line end. */
export function linesOf(text: string): string[] {
  return text === "" ? [] : text.split(/(?<=\n)/);
}

export function withLineEnd(text: string): string {
  return text === "" ? "" : `${text}\n`;
}

export function bothSides(mine: string, theirs: string): string {
  return (theirs === "" || mine.endsWith("\n") ? mine : withLineEnd(mine)) + theirs;
}

/** The line, from 1, at which `lines` first stand in `text`, whatever the line ends of either. */
export function lineOf(lines: string, text: string): number | undefined {
  const wanted = `\n${lines}`.replaceAll("\r", "");
  const whole = `\n${text}`.replaceAll("\r", "");
  const at = whole.indexOf(wanted);
  return at < 0 ? undefined : whole.slice(0, at).split("\n").length;
}

/** The results that a clash offers, by the labels of their buttons. */
export function optionsFor(region: ClashRegion): Record<string, string> {
  const { mine, theirs } = region;
  const oneSide = { "Keep mine": mine, "Take theirs": theirs };
  return onlyTouches(region)
    ? { "Keep both": region.joined, ...oneSide }
    : { ...oneSide, "Keep both": bothSides(mine, theirs) };
}
