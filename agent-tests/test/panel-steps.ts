// What a user does in an editor's panel, and what must come of it. Each step leaves no turn open.
import type { Message } from "@sidebench/client";
import { expect } from "vitest";
import { commandsIn } from "../../client/test/harness/processes";
import { credits } from "../src/blame";
import { runsIn } from "../src/connected";
import type { PanelConversation } from "../src/drivers/panel-conversation";
import { TRACED, type AgentFixture } from "../src/fixture";
import { FILE, listWith, PERSONS_LINE, personSaves } from "../src/lost-edits/list";
import type { Stage } from "../src/lost-edits/play";
import { situationsFor } from "../src/lost-edits/situations";
import { until } from "../src/until";
import { expectNoLoss } from "./no-loss";

/** How a conversation is credited while no other is at work in its process. */
const ALONE = TRACED ? "traced" : "inferred";

/** The one run that has had this prompt. */
async function runOf({ bench }: AgentFixture, prompt: string) {
  const runs = (await runsIn(bench)).filter(({ invocations }) =>
    invocations.some((each) => each.prompt === prompt),
  );
  expect(runs, `the runs of "${prompt}"`).toMatchObject([{ kind: "proxied" }]);
  return runs[0]!;
}

async function transcriptOf({ bench }: AgentFixture, run_id: string) {
  return (await bench.client.call("runs::messages", { run_id })).messages;
}

export async function expectSituationsToHold(stage: Stage, attribution = ALONE): Promise<void> {
  await expectNoLoss(stage, "proxied", situationsFor(stage.agent));
  await stage.neighbour.finish();
  expect.soft(await runsIn(stage.bench)).toMatchObject([{ attribution }, { attribution }]);
}

export async function expectNews(fixture: AgentFixture, talk: PanelConversation): Promise<void> {
  const { agent, bench } = fixture;
  await talk.prompt("Read the list.");
  await talk.use(agent.tools.read(bench.path(FILE)));
  await talk.finish("Six things.");
  await personSaves(bench, FILE);

  const request = await talk.prompt("What is new?");
  expect.soft(request.split(`+${PERSONS_LINE}`).length - 1, "times that it is told").toBe(1);
  // It has been told of the line, so taking that out is its own decision.
  await talk.use(agent.tools.shell(`cat > ${FILE} <<'EOF'\n${listWith()}EOF`));
  await talk.finish("Plain eggs again.");
  expect.soft(bench.read(FILE)).toBe(listWith());

  const { id } = await runOf(fixture, "What is new?");
  const transcript = await transcriptOf(fixture, id);
  // A tool call has a message for each state that it goes through.
  const isShown = (it: Message) =>
    it.kind === "tool_call" ? it.status === "completed" : ["prompt", "text"].includes(it.kind);
  expect
    .soft(transcript.filter(isShown).slice(-6))
    .toMatchObject([
      { kind: "prompt", text: "Read the list." },
      { kind: "tool_call" },
      { kind: "text", text: "Six things." },
      { kind: "prompt", text: "What is new?" },
      { kind: "tool_call" },
      { kind: "text", text: "Plain eggs again." },
    ]);
}

/** Writes a new file with the agent's own tool, and another with the shell. */
async function writeTwoFiles(
  { agent, bench }: AgentFixture,
  talk: PanelConversation,
  name: string,
) {
  await talk.use(agent.tools.write(bench.path(`${name}-tool.txt`), "by a tool\n"));
  // The command does not hold the file's text, which would make the credit certain anyway.
  await talk.use(agent.tools.shell(`expr 40 + 2 > ${name}-shell.txt`));
}

async function expectTwoFilesCredited(fixture: AgentFixture, name: string, attribution: string) {
  const { bench } = fixture;
  const run = await runOf(fixture, name);
  const byTool = `${name}-tool.txt`;
  const byShell = `${name}-shell.txt`;
  const isTraced = attribution === "traced";
  expect.soft(run.attribution, name).toBe(attribution);
  expect.soft(await credits(bench, byTool), byTool).toEqual({ "by a tool": run.id });
  // Without a tracer, two commands within a moment of each other cannot be told apart.
  const fitting = isTraced ? [run.id] : [`${run.id}?`, "ambiguous?"];
  expect.soft((await credits(bench, byShell))[42], byShell).toBeOneOf(fitting);
  return run.id;
}

/** The tracer of one process follows the conversation that is at work. */
export async function expectTurnsToldApart(fixture: AgentFixture, ...talks: PanelConversation[]) {
  const ids = new Set<string>();
  for (const [index, talk] of talks.entries()) {
    const name = `turn-${index}`;
    await talk.prompt(name);
    await writeTwoFiles(fixture, talk, name);
    await talk.finish();
    ids.add(await expectTwoFilesCredited(fixture, name, ALONE));
  }
  expect(ids.size).toBe(talks.length);
}

/** While several are at work in one process, only their tool calls say who wrote. */
export async function expectOverlapToldApart(fixture: AgentFixture, ...talks: PanelConversation[]) {
  const named = talks.map((talk, index) => ({ talk, name: `overlap-${index}` }));
  for (const { talk, name } of named) await talk.prompt(name);
  for (const { talk, name } of named) await writeTwoFiles(fixture, talk, name);
  for (const { talk } of named) await talk.finish();
  for (const { name } of named) await expectTwoFilesCredited(fixture, name, "inferred");
}

/** Sidebench's MCP tools act as the run of the conversation that calls them. */
export async function expectOurTools(fixture: AgentFixture, talk: PanelConversation, path: string) {
  const { agent, bench } = fixture;
  await talk.prompt(`Save ${path}.`);
  const told = await talk.use(agent.tools.sidebench("editor_save", { path, content: "by MCP\n" }));
  await talk.finish();
  expect.soft(bench.read(path), told).toBe("by MCP\n");
  if (bench.read(path) === null) return;
  const { id } = await runOf(fixture, `Save ${path}.`);
  expect.soft(await credits(bench, path), path).toEqual({ "by MCP": id });
}

/** `reopen` ends the conversation's process, and loads it in another. */
export async function expectLoadToGoOn(
  fixture: AgentFixture,
  talk: PanelConversation,
  reopen: () => Promise<void>,
): Promise<void> {
  await talk.prompt("Remember the walrus.");
  await talk.finish("Noted: tusks.");
  const { id } = await runOf(fixture, "Remember the walrus.");
  const before = await transcriptOf(fixture, id);
  await reopen();

  const request = await talk.prompt("Which animal was it?");
  expect.soft(request.includes("Noted: tusks."), "the model is sent its history").toBe(true);
  await talk.finish("A walrus.");
  expect
    .soft(await runOf(fixture, "Which animal was it?"))
    .toMatchObject({ id, attribution: ALONE });

  // The agent replays the history to the editor, and none of that is stored again.
  const after = await transcriptOf(fixture, id);
  expect.soft(after.slice(0, before.length)).toEqual(before);
  expect.soft(after.slice(before.length).filter(({ kind }) => kind !== "notice")).toMatchObject([
    { kind: "prompt", text: "Which animal was it?" },
    { kind: "text", text: "A walrus." },
  ]);
}

/** What the command wrote before it was stopped is still the run's to undo. */
export async function expectCancel(
  fixture: AgentFixture,
  talk: PanelConversation,
  from: "editor" | "sidebench",
): Promise<void> {
  const { agent, bench } = fixture;
  const prompt = `Work until the ${from} stops you.`;
  const file = `stopped-by-${from}.txt`;
  // A command of its own for each call, since an agent may leave the earlier one running.
  const sleep = `sleep ${from === "editor" ? 21 : 22}`;
  await talk.prompt(prompt);
  const run_id = (await runOf(fixture, prompt)).id;
  await talk.start(agent.tools.shell(`expr 40 + 2 > ${file}; ${sleep}`), () =>
    commandsIn(bench.root).includes(sleep),
  );

  await (from === "editor" ? talk.cancel() : bench.client.call("runs::cancel", { run_id }));
  expect(await until("the turn to end", () => talk.ending)).toBe("cancelled");
  expect((await runOf(fixture, prompt)).status).toBe("cancelled");
  expect.soft(await credits(bench, file), file).toEqual({ 42: TRACED ? run_id : `${run_id}?` });
  await bench.api.call("journal::undo", { run_id, include_inferred: !TRACED });
  expect.soft(bench.read(file), `undone: ${file}`).toBeNull();
}
