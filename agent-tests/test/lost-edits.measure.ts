// Plays every situation without Sidebench and with it, and hands the launcher a table to print.
import { writeFileSync } from "node:fs";
import { afterAll, describe, expect, test } from "vitest";
import { chosenAgents } from "../src/agents";
import { BareAgent } from "../src/drivers/bare";
import { LaunchedRun } from "../src/drivers/launched";
import { setUpFixture } from "../src/fixture";
import { FILE, FILES, listWith, play, SITUATIONS } from "../src/lost-edits/situations";
import { renderTable, type Outcome, type Trial } from "../src/lost-edits/table";

const agents = chosenAgents();
const trials: Trial[] = [];

function judge(text: string | null, agentWrote: boolean): Outcome {
  if (agentWrote && text === listWith({ agent: true })) return "lost";
  expect(text).toBe(listWith({ agent: agentWrote, person: true }));
  return agentWrote ? "kept" : "refused";
}

describe.for(agents)("$name", (agent) => {
  for (const sidebench of [false, true]) {
    for (const situation of SITUATIONS) {
      test(`${sidebench ? "with" : "without"} Sidebench, ${situation.title}`, async () => {
        const fixture = await setUpFixture(agent, FILES, { daemon: sidebench });
        const driver = sidebench ? new LaunchedRun(fixture) : await BareAgent.start(fixture);
        const result = await play(situation, fixture, driver);
        const outcome = judge(fixture.bench.read(FILE), agent.wrote.test(result));
        trials.push({ agent, situation, sidebench, outcome });
        if (sidebench) expect(outcome).not.toBe("lost");
      });
    }
  }
});

afterAll(() => {
  const report = process.env.SIDEBENCH_REPORT;
  if (report) writeFileSync(report, renderTable(agents, trials));
});
