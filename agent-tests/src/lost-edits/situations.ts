// The four ways in which a user's save can fall between an agent's read and its write.
import { setTimeout as sleep } from "node:timers/promises";
import type { Bench } from "../../../client/test/harness/bench";
import type { WritingTool } from "../agents/agent";
import type { Driver } from "../drivers/driver";
import type { AgentFixture } from "../fixture";

export const FILE = "list.txt";
export const AGENTS_LINE = "bread, from the agent";
export const PERSONS_LINE = "eggs, from the person";

/** The file's text, with either side's line or without. */
export function listWith({ agent = false, person = false } = {}): string {
  const lines = ["apples", agent ? AGENTS_LINE : "bread", "cheese", "dates"];
  return [...lines, person ? PERSONS_LINE : "eggs", "figs", ""].join("\n");
}

export const FILES = { [FILE]: listWith() };

export interface Situation {
  title: string;
  tool: WritingTool;
  whileAsked: boolean;
}

export const SITUATIONS: Situation[] = [
  { title: "after the agent's read; edit tool", tool: "edit", whileAsked: false },
  { title: "after the agent's read; whole file", tool: "write", whileAsked: false },
  { title: "while permission is pending; edit tool", tool: "edit", whileAsked: true },
  { title: "while permission is pending; whole file", tool: "write", whileAsked: true },
];

/** Saves straight to disk, as any other editor would. */
export async function personSaves(bench: Bench): Promise<void> {
  // The pause lets the agent report its read first, as it would before any real user saves.
  await sleep(300);
  bench.write(FILE, listWith({ person: true }));
}

/**
 * Plays one turn, and returns what the agent's tool told the model. If that tool never asks, the
 * user saves at the last moment that there is, just before the call.
 */
export async function play(
  situation: Situation,
  fixture: AgentFixture,
  driver: Driver,
): Promise<string> {
  const { agent, bench } = fixture;
  const path = bench.path(FILE);
  const call =
    situation.tool === "edit"
      ? agent.tools.edit(path, "bread", AGENTS_LINE)
      : agent.tools.write(path, listWith({ agent: true }));
  let saved = false;
  const save = async () => {
    if (!saved) await personSaves(bench);
    saved = true;
  };

  await driver.prompt("Change the bread.");
  const read = await driver.use(agent.tools.read(path));
  if (!read.includes("cheese")) throw new Error(`The agent could not read the file: ${read}`);
  if (!situation.whileAsked || !agent.asksBefore.includes(situation.tool)) await save();
  const result = await driver.use(call, save);
  if (!saved) throw new Error(`The agent did not ask for permission: ${result}`);
  await driver.finish();
  return result;
}
