// Plays many situations in one turn, because starting an agent takes most of a test's time.
import type { Driver } from "../drivers/driver";
import type { AgentFixture } from "../fixture";
import type { ToolCall } from "../model/api";
import { AGENTS_LINE, listWith, personSaves } from "./list";
import { asksFirst, type Interlude, type Situation } from "./situations";

export interface Stage extends AgentFixture {
  /** The conversation that reads and writes. */
  writer: Driver;
  /** Another conversation in the same workspace. */
  neighbour: Driver;
}

/**
 * Returns what the model was told of each write. The neighbour's turn stays open, for the caller
 * to use and to finish.
 */
export async function play(stage: Stage, situations: Situation[]): Promise<Map<Situation, string>> {
  const results = new Map<Situation, string>();
  await stage.writer.prompt("Change the bread.");
  await stage.neighbour.prompt("Keep an eye on the lists.");
  for (const interlude of new Set(situations.map((each) => each.interlude))) {
    const alike = situations.filter((each) => each.interlude === interlude);
    const files = alike.map(({ file }) => file);
    await readAll(stage, stage.writer, files);
    if (interlude !== "permission") await personSaves(stage.bench, ...files);
    await readAgain(stage, interlude, files);
    for (const situation of alike) results.set(situation, await write(stage, situation));
  }
  await stage.writer.finish();
  return results;
}

async function readAll({ agent, bench }: Stage, reader: Driver, files: string[]): Promise<void> {
  for (const file of files) {
    const shown = await reader.use(agent.tools.read(bench.path(file)));
    const fifthLine = bench.read(file)?.split("\n")[4] ?? "";
    if (!shown.includes(fifthLine)) throw new Error(`The agent could not read ${file}: ${shown}`);
  }
}

async function readAgain(stage: Stage, interlude: Interlude, files: string[]): Promise<void> {
  const { agent, bench, writer, neighbour } = stage;
  if (interlude === "whole") await readAll(stage, writer, files);
  if (interlude === "neighbour") await readAll(stage, neighbour, files);
  if (interlude === "subagent") await writer.delegate(() => readAll(stage, writer, files));
  if (interlude !== "part") return;
  for (const file of files) {
    const shown = await writer.use(agent.tools.readStart(bench.path(file), 2));
    if (!shown.includes("bread") || shown.includes("eggs")) {
      throw new Error(`The agent did not read just the start of ${file}: ${shown}`);
    }
  }
}

async function write(stage: Stage, situation: Situation): Promise<string> {
  const { agent, bench, writer } = stage;
  const call = callFor(stage, situation);
  if (situation.interlude !== "permission") return writer.use(call);

  let saved = false;
  async function save(): Promise<void> {
    if (!saved) await personSaves(bench, situation.file);
    saved = true;
  }
  // If the tool never asks, the user saves at the last moment that there is, just before the call.
  if (!asksFirst(agent, situation)) await save();
  const result = await writer.use(call, save);
  if (!saved) throw new Error(`The agent did not ask for permission: ${result}`);
  return result;
}

function callFor({ agent: { tools }, bench }: Stage, { file, writing }: Situation): ToolCall {
  const text = listWith({ agent: true });
  switch (writing) {
    case "edit":
      return tools.edit(bench.path(file), "bread", AGENTS_LINE);
    case "write":
      return tools.write(bench.path(file), text);
    case "here-document":
      return tools.shell(`cat > ${file} <<'EOF'\n${text}EOF`);
    case "script":
      return tools.shell(`node -e 'fs.writeFileSync("${file}", ${JSON.stringify(text)})'`);
  }
}
