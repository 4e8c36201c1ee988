// The user's answers to the conflicts of an apply. They are kept until all of it is applied.
import type { AppliedFile, Client, MergeRegion } from "@sidebench/client";
import type { Decision, Keep } from "@sidebench/client/display/settling";
import { useQueries } from "@tanstack/react-query";
import { fromDisk } from "../../shared/editor/text";
import { clashesOf, resultOf, type Merge } from "../../shared/lib/clashes";
import { digest } from "../../shared/lib/digest";
import { useStoredForm } from "../../shared/lib/stored-form";
import { useWorkspace } from "../../shared/workspace/context";

export type Way = Keep | "lines";

/** How far one file's conflict is settled. */
export interface Settling {
  way: Way | undefined;
  /** Undefined if the file is not merged by lines, and until the daemon has answered. */
  merge: Merge | undefined;
  error: Error | null;
  decision: Decision | undefined;
  setWay: (way: Way) => void;
  choose: (index: number, text: string) => void;
}

/** With the other reasons, a merge by lines is what git refuses, or has conflict markers in it. */
const MERGEABLE: AppliedFile["reason"][] = [
  "same_lines",
  "touching",
  "both_created",
  "reset_by_run",
];

export function canMergeByLines({ sides, reason }: AppliedFile): boolean {
  return sides !== null && MERGEABLE.includes(reason);
}

async function regionsOf(client: Client, { sides }: AppliedFile): Promise<MergeRegion[]> {
  if (!sides) return [];
  const [base = "", mine = "", theirs = ""] = [sides.base, sides.workspace, sides.run].map((text) =>
    fromDisk(text).toString(),
  );
  return (await client.call("editor::merge", { base, mine, theirs })).regions;
}

/** Names each region by its text, so that a typed result outlasts a change elsewhere in the file. */
function keysOf(path: string, regions: MergeRegion[]): string[] {
  const repeats = new Map<string, number>();
  return regions.map((region) => {
    if (region.kind === "merged") return "";
    const text = digest(JSON.stringify([path, region]));
    repeats.set(text, (repeats.get(text) ?? 0) + 1);
    return `${repeats.get(text)}:${text}`;
  });
}

function decisionOf(way: Way | undefined, merge: Merge | undefined): Decision | undefined {
  if (way !== "lines") return way && { keep: way };
  const content = merge ? resultOf(merge) : null;
  return content === null ? undefined : { content };
}

interface Answers {
  /** By stamp, so that a whole file is never given up after it has changed unseen. */
  ways: Record<string, Way>;
  texts: Record<string, string>;
}

export function useSettling(runId: string, conflicts: AppliedFile[]) {
  const { client } = useWorkspace().api;
  const form = useStoredForm<Answers>(`apply:${runId}`, { ways: {}, texts: {} });
  const { ways, texts } = form.values;
  const merges = useQueries({
    queries: conflicts.map((file) => ({
      queryKey: ["editor::merge", file.stamp],
      queryFn: () => regionsOf(client, file),
      enabled: canMergeByLines(file),
      gcTime: 0,
    })),
  });

  const byPath = new Map<string, Settling>();
  for (const [at, { path, stamp, reason }] of conflicts.entries()) {
    const regions = merges[at]?.data;
    const keys = keysOf(path, regions ?? []);
    const choices: Merge["choices"] = {};
    for (const [index, key] of keys.entries()) {
      const text = texts[key];
      if (text !== undefined) choices[index] = text;
    }
    const merge = regions && { regions, choices };
    // Touching changes start from the joined text, and a merge without a clash must be asked for.
    const isUnderWay = Object.keys(choices).length > 0;
    const startsByLines =
      isUnderWay || (reason !== "touching" && clashesOf(regions ?? []).length > 0);
    const way = ways[stamp] ?? (startsByLines ? "lines" : undefined);
    byPath.set(path, {
      way,
      merge,
      error: merges[at]?.error ?? null,
      decision: decisionOf(way, merge),
      setWay: (way) => form.set({ ways: { ...ways, [stamp]: way } }),
      choose: (index, text) => form.set({ texts: { ...texts, [keys[index] ?? ""]: text } }),
    });
  }
  return { byPath, form };
}
