// Plays every situation without Sidebench and with it, and hands the launcher a table to print.
import { writeFileSync } from "node:fs";
import { afterAll, describe, expect, test } from "vitest";
import { chosenAgents } from "../src/agents";
import { FILE, listWith } from "../src/lost-edits/list";
import { judge, type Outcome } from "../src/lost-edits/outcome";
import { play, type Stage } from "../src/lost-edits/play";
import { leaveOneLineUncommitted, RESET, resetOverAcp } from "../src/lost-edits/reset";
import { inTerminal, SITUATIONS } from "../src/lost-edits/situations";
import { inTwoTerminals, launched, withoutSidebench } from "../src/lost-edits/stages";
import { renderTable, RESET_ROW, type Trial, type Way } from "../src/lost-edits/table";

const agents = chosenAgents();
const trials: Trial[] = [];

const WAYS = [
  { way: "without", setUp: withoutSidebench, situations: SITUATIONS },
  { way: "launched", setUp: launched, situations: SITUATIONS },
  { way: "connected", setUp: inTwoTerminals, situations: inTerminal(SITUATIONS) },
] as const;

/** The user allows every command, except one that Sidebench says would take their work. */
async function playReset({ agent, bench, neighbour }: Stage, way: Way): Promise<Outcome> {
  await leaveOneLineUncommitted(bench);
  if (way === "launched") {
    await neighbour.begin(resetOverAcp(agent));
    const answer = await neighbour.asked();
    await answer(false);
  } else {
    const call = way === "without" ? resetOverAcp(agent) : agent.tools.shell(RESET);
    expect(await neighbour.use(call)).toMatch(/HEAD is now at|\[Sidebench\] Nothing was run/);
  }
  await neighbour.finish();
  return bench.read(FILE) === listWith({ person: true }) ? "denied" : "lost";
}

describe.for(agents)("$name", (agent) => {
  test.for(WAYS)("$way", async ({ way, setUp, situations }) => {
    const stage = await setUp(agent, situations);
    function record(row: string, outcome: Outcome): void {
      trials.push({ agent, row, way, outcome });
      if (way !== "without") expect.soft(outcome, row).not.toBe("lost");
    }
    for (const [{ title, file }, told] of await play(stage, situations)) {
      record(title, judge(stage.bench.read(file), told));
    }
    record(RESET_ROW, await playReset(stage, way));
  });
});

afterAll(() => {
  const report = process.env.SIDEBENCH_REPORT;
  if (report) writeFileSync(report, renderTable(agents, trials));
});
