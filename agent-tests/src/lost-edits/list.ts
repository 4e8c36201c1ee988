// The shopping list that the agent and the user both change.
import { setTimeout as sleep } from "node:timers/promises";
import type { Bench } from "../../../client/test/harness/bench";

export const FILE = "list.txt";
export const AGENTS_LINE = "bread, from the agent";
export const PERSONS_LINE = "eggs, from the person";

/** The list's text, with either side's line or without. */
export function listWith({ agent = false, person = false } = {}): string {
  const lines = ["apples", agent ? AGENTS_LINE : "bread", "cheese", "dates"];
  return [...lines, person ? PERSONS_LINE : "eggs", "figs", ""].join("\n");
}

/** A workspace with a list in each of these files. */
export function listsIn(...files: string[]): Record<string, string> {
  return Object.fromEntries(files.map((file) => [file, listWith()]));
}

/** Saves straight to disk, as any other editor would. */
export async function personSaves(bench: Bench, ...files: string[]): Promise<void> {
  // The pause lets the agent report its read first, as it would before any real user saves.
  await sleep(300);
  for (const file of files) bench.write(file, listWith({ person: true }));
}
