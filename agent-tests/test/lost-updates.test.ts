// A user saves between an agent's read and its write, and neither loses a line.
import { describe, expect, test } from "vitest";
import { chosenAgents } from "../src/agents";
import { FILE, listWith } from "../src/lost-edits/list";
import { leaveOneLineUncommitted, RESET, resetOverAcp } from "../src/lost-edits/reset";
import { inTerminal, situationsFor } from "../src/lost-edits/situations";
import { inOneProcess, inTwoTerminals, launched } from "../src/lost-edits/stages";
import { expectNoLoss } from "./no-loss";

describe.for(chosenAgents())("$name", (agent) => {
  const situations = situationsFor(agent);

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
