// A user saves between an agent's read and its write, and neither loses a line.
import { describe, expect, test } from "vitest";
import { chosenAgents } from "../src/agents";
import type { Agent } from "../src/agents/agent";
import { credits } from "../src/blame";
import { runsIn } from "../src/connected";
import { AGENTS_LINE, FILE, listWith, PERSONS_LINE } from "../src/lost-edits/list";
import { judge, type Outcome } from "../src/lost-edits/outcome";
import { play, type Stage } from "../src/lost-edits/play";
import { leaveOneLineUncommitted, RESET, resetOverAcp } from "../src/lost-edits/reset";
import {
  deliberateRemovals,
  inTerminal,
  PAST_THE_GUARD,
  SITUATIONS,
  type Situation,
} from "../src/lost-edits/situations";
import { inOneProcess, inTwoTerminals, launched } from "../src/lost-edits/stages";

type Kind = "launched" | "connected";

function rightOutcomes(agent: Agent, kind: Kind, situation: Situation): Outcome[] {
  if (situation.interlude === "whole") return ["lost"];
  if (situation.writing !== "write") return ["kept"];
  const ours = kind === "launched" ? "kept" : "denied";
  return agent.overwrites === "any" ? [ours] : [ours, "refused"];
}

/** Plays the situations, and checks each file's text and authors, and that the run can be undone. */
async function expectNoLoss(stage: Stage, kind: Kind, situations: Situation[]): Promise<void> {
  const { agent, bench } = stage;
  const results = await play(stage, situations);
  // Each conversation is a run, and a subagent is none.
  const runs = await runsIn(bench);
  expect(runs).toMatchObject([
    { kind, agent: agent.name, invocations: [{ status: "completed" }] },
    { kind, agent: agent.name, invocations: [{ status: "running" }] },
  ]);
  const run_id = runs[0]!.id;

  for (const [situation, told] of results) {
    const { file, title } = situation;
    const outcome = judge(bench.read(file), told);
    expect.soft(outcome, title).toBeOneOf(rightOutcomes(agent, kind, situation));
    expect.soft(await credits(bench, file), title).toEqual({
      ...((outcome === "kept" || outcome === "lost") && { [AGENTS_LINE]: run_id }),
      ...(outcome !== "lost" && { [PERSONS_LINE]: "outside" }),
      ...(outcome === "lost" && { eggs: run_id }),
    });
  }

  const { complete } = await bench.api.call("journal::undo", { run_id });
  expect.soft(complete).toBe(true);
  for (const { file, title } of situations) {
    expect.soft(bench.read(file), `undone: ${title}`).toBe(listWith({ person: true }));
  }
}

describe.for(chosenAgents())("$name", (agent) => {
  const situations = [
    ...SITUATIONS,
    ...(agent.overwrites === "any" ? [] : PAST_THE_GUARD),
    ...deliberateRemovals(agent),
  ];

  test("launched, keeps each line that it has not seen, and asks before a reset", async () => {
    const stage = await launched(agent, situations);
    const { bench, neighbour } = stage;
    await expectNoLoss(stage, "launched", situations);

    await leaveOneLineUncommitted(bench);
    await neighbour.begin(resetOverAcp(agent));
    const answer = await neighbour.asked();
    expect(await neighbour.get()).toMatchObject({
      permissions: "all",
      status: "waiting",
      pending_permission: { endangers: [{ path: FILE, author: { kind: "outside" } }] },
    });
    await answer(false);
    await neighbour.finish();
    expect(bench.read(FILE)).toBe(listWith({ person: true }));
  });

  test("connected, keeps each line that it has not seen, and is denied a reset once", async () => {
    const stage = await inTwoTerminals(agent, situations);
    const { bench, neighbour } = stage;
    await expectNoLoss(stage, "connected", inTerminal(situations));

    await leaveOneLineUncommitted(bench);
    expect(await neighbour.use(agent.tools.shell(RESET))).toContain(FILE);
    expect(bench.read(FILE)).toBe(listWith({ person: true }));
    expect(await neighbour.use(agent.tools.shell(RESET))).toContain("HEAD is now at");
    expect(bench.read(FILE)).toBe(listWith());
    await neighbour.finish();
  });

  // The description of any other agent says why it has no such process.
  if ("env" in agent.sharedProcess) {
    test("connected, has a run and a view for each conversation of one process", async () => {
      const shared = situations.filter(({ interlude }) => interlude === "neighbour");
      const stage = await inOneProcess(agent, shared);
      await expectNoLoss(stage, "connected", shared);
      await stage.neighbour.finish();
    });
  }
});
