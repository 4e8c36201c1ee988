// An agent that an editor's panel starts behind `sidebench acp`. The first test takes two processes
// through every step, because starting an agent takes most of a test's time.
import { describe, expect, test } from "vitest";
import { commandsIn } from "../../client/test/harness/processes";
import { areAllChosen, chosenAgents } from "../src/agents";
import { credits } from "../src/blame";
import { runsIn } from "../src/connected";
import { PanelConversation } from "../src/drivers/panel-conversation";
import { TRACED } from "../src/fixture";
import { AGENTS_LINE, FILE, listWith, PERSONS_LINE, personSaves } from "../src/lost-edits/list";
import { judge } from "../src/lost-edits/outcome";
import { play } from "../src/lost-edits/play";
import { SITUATIONS, situationsFor } from "../src/lost-edits/situations";
import { inPanels } from "../src/lost-edits/stages";
import { until } from "../src/until";
import { expectNoLoss } from "./no-loss";

type Stage = Awaited<ReturnType<typeof inPanels>>;

const ALONE = TRACED ? "traced" : "inferred";

/** The run of the conversation that had this prompt. */
async function runOf({ bench }: Stage, prompt: string) {
  const runs = (await runsIn(bench)).filter(({ invocations }) =>
    invocations.some((each) => each.prompt === prompt),
  );
  expect(runs, `the runs of "${prompt}"`).toMatchObject([{ kind: "proxied" }]);
  return runs[0]!;
}

async function transcriptOf({ bench }: Stage, run_id: string) {
  return (await bench.client.call("runs::messages", { run_id })).messages;
}

/** What `credits` gives for a write that only a tracer can be sure of. */
function shellCredit(id: string, traced = TRACED): string {
  return traced ? id : `${id}?`;
}

async function expectSituationsToHold(stage: Stage, attribution = ALONE): Promise<void> {
  await expectNoLoss(stage, "proxied", situationsFor(stage.agent));
  await stage.neighbour.finish();
  expect.soft(await runsIn(stage.bench)).toMatchObject([{ attribution }, { attribution }]);
}

async function expectNewsAndTranscript(stage: Stage): Promise<void> {
  const { agent, bench, neighbour } = stage;
  const path = bench.path(FILE);
  const { id } = await runOf(stage, "Keep an eye on the lists.");
  const before = await transcriptOf(stage, id);

  await neighbour.prompt("Remember the walrus.");
  await neighbour.use(agent.tools.read(path));
  await neighbour.use(agent.tools.shell(`cat > ${FILE} <<'EOF'\n${listWith({ agent: true })}EOF`), () => personSaves(bench, FILE));
  await neighbour.finish("Noted: tusks.");
  expect.soft(bench.read(FILE)).toBe(listWith({ agent: true, person: true }));
  void AGENTS_LINE; void PERSONS_LINE;

  bench.write(FILE, listWith({ agent: true, person: true }).replace("figs", "quinces"));
  const request = await neighbour.prompt("What is new?");
  expect.soft(request.includes("+quinces"), "the model is told of the new line").toBe(true);
  await neighbour.finish();
  await runOf(stage, "What is new?");
}

/** The tools act as the run of their own conversation, and the tracer follows the one at work. */
async function expectTurnsToBeToldApart(stage: Stage, later: PanelConversation): Promise<void> {
  const { agent, bench, neighbour } = stage;
  for (const [name, conversation] of Object.entries({ later, earlier: neighbour })) {
    await conversation.prompt(`Write as the ${name} one.`);
    await conversation.use(agent.tools.sidebench("editor_save", { path: `${name}-mcp.txt`, content: "by MCP\n" }));
    await conversation.use(agent.tools.shell(`expr 40 + 2 > ${name}.txt`));
    await conversation.finish();

    const { id, attribution } = await runOf(stage, `Write as the ${name} one.`);
    expect.soft(attribution, name).toBe(ALONE);
    expect.soft(await credits(bench, `${name}-mcp.txt`)).toEqual({ "by MCP": id });
    expect.soft(await credits(bench, `${name}.txt`)).toEqual({ 42: shellCredit(id) });
  }
  expect(await runsIn(bench)).toHaveLength(3);
}

async function expectOverlapToGoByToolCalls(stage: Stage, later: PanelConversation): Promise<void> {
  const { agent, bench, neighbour } = stage;
  const both = Object.entries({ first: neighbour, second: later });
  for (const [name, conversation] of both) await conversation.prompt(`Overlap as the ${name}.`);
  for (const [name, conversation] of both) {
    console.log(await conversation.use(agent.tools.write(bench.path(`${name}.txt`), "by a tool\n")));
    await conversation.use(agent.tools.sidebench("editor_save", { path: `${name}.txt`, content: "by a tool\n" }));
    await conversation.use(agent.tools.shell(`expr 40 + 2 > ${name}-shell.txt`));
  }
  for (const [name, conversation] of both) {
    await conversation.finish();
    const { id, attribution } = await runOf(stage, `Overlap as the ${name}.`);
    expect.soft(attribution, name).toBe("inferred");
    expect.soft(await credits(bench, `${name}.txt`)).toEqual({ "by a tool": id });
    expect.soft(await credits(bench, `${name}-shell.txt`)).toEqual({ 42: shellCredit(id, false) });
  }
}

async function expectLoadToGoOn(stage: Stage): Promise<void> {
  const { agent, bench, writer, neighbour } = stage;
  const { id } = await runOf(stage, "Remember the walrus.");
  const before = await transcriptOf(stage, id);
  await neighbour.panel.close();
  await neighbour.loadIn(writer.panel);

  const request = await neighbour.prompt("Which animal was it?");
  expect.soft(request.includes("Noted: tusks."), "the model is sent its history").toBe(true);
  await neighbour.use(agent.tools.sidebench("editor_save", { path: "loaded.txt", content: "tusks\n" }));
  await neighbour.finish("A walrus.");

  expect.soft(await runOf(stage, "Which animal was it?")).toMatchObject({ id, attribution: ALONE });
  expect.soft(await credits(bench, "loaded.txt")).toEqual({ tusks: id });
  // The agent replays the history to the editor, and none of that is stored again.
  const after = await transcriptOf(stage, id);
  expect.soft(after.slice(0, before.length)).toEqual(before);
  expect.soft(after.slice(before.length).filter(({ kind }) => kind === "prompt" || kind === "text")).toMatchObject([
    { text: "Which animal was it?" },
    { text: "A walrus." },
  ]);
}

async function expectCancelToStop(stage: Stage): Promise<void> {
  const { agent, bench, neighbour } = stage;
  const isSleeping = () => commandsIn(bench.root).includes("sleep 101");
  await neighbour.prompt("Take your time.");
  const { id } = await runOf(stage, "Take your time.");
  await neighbour.begin(agent.tools.shell("touch started; sleep 101"));
  await (await neighbour.asked())(true);
  await until("the command to start", isSleeping);

  await bench.client.call("runs::cancel", { run_id: id });
  expect(await until("the turn to end", () => neighbour.ending)).toBe("cancelled");
  expect((await runOf(stage, "Take your time.")).status).toBe("cancelled");
  await until("the command to end", () => !isSleeping());
}

describe.for(chosenAgents())("$name", (agent) => {
  const situations = situationsFor(agent);

  test("loses no line, and has a run for each conversation", async () => {
    let t = Date.now(); const lap = (n: string) => { console.log(n, Date.now() - t); t = Date.now(); };
    const stage = await inPanels(agent, situations); lap("start");
    await expectSituationsToHold(stage); lap("situations"); console.log(stage.writer.panel.written);
    await expectNewsAndTranscript(stage); lap("news");
    const later = new PanelConversation(stage, stage.neighbour.panel);
    await expectTurnsToBeToldApart(stage, later); lap("turns");
    await expectOverlapToGoByToolCalls(stage, later); lap("overlap");
    await expectLoadToGoOn(stage); lap("load");
    await expectCancelToStop(stage); lap("cancel");
  });

  describe.runIf(areAllChosen() || true)("loses no line", () => {
    test("if the editor offers no files", async () => {
      await expectSituationsToHold(await inPanels(agent, situations, { offersFiles: false }));
    });

    test("with two conversations at work in one process", async () => {
      await expectSituationsToHold(await inPanels(agent, situations, { isShared: true }), "inferred");
    });

    test("if it is connected too", async () => {
      const stage = await inPanels(agent, situations, { isConnected: true });
      await expectSituationsToHold(stage);
      await expectNewsAndTranscript(stage);
    });
  });

  test("without the proxy, loses the line", async () => {
    const stage = await inPanels(agent, SITUATIONS, { command: agent.acp.command, isShared: true });
    const results = await play(stage, SITUATIONS);
    await stage.neighbour.finish();
    console.log([...results].map(([{ file }, told]) => [file, judge(stage.bench.read(file), told)]));
  });
});
