// A user saves between an agent's read and its write, and neither loses a line.
import { describe, expect, test } from "vitest";
import { chosenAgents } from "../src/agents";
import { credits } from "../src/blame";
import { LaunchedRun } from "../src/drivers/launched";
import { setUpFixture } from "../src/fixture";
import {
  AGENTS_LINE,
  FILE,
  FILES,
  listWith,
  PERSONS_LINE,
  play,
  SITUATIONS,
} from "../src/lost-edits/situations";

describe.for(chosenAgents())("$name", (agent) => {
  for (const situation of SITUATIONS) {
    test(`keeps a line saved ${situation.title}`, async () => {
      const fixture = await setUpFixture(agent, FILES);
      const { bench } = fixture;
      const run = new LaunchedRun(fixture);

      const result = await play(situation, fixture, run);
      if (situation.tool === "edit" || agent.overwrites === "any") {
        expect(result).toMatch(agent.wrote);
      }
      const wrote = agent.wrote.test(result);
      expect(bench.read(FILE)).toBe(listWith({ agent: wrote, person: true }));
      expect(await credits(bench, FILE)).toEqual({
        ...(wrote && { [AGENTS_LINE]: run.id }),
        [PERSONS_LINE]: "outside",
      });

      const { complete } = await bench.api.call("journal::undo", { run_id: run.id });
      expect(complete).toBe(true);
      expect(bench.read(FILE)).toBe(listWith({ person: true }));
    });
  }
});
