// An agent that an editor's panel starts behind `sidebench acp`. A test takes its processes through
// several steps, because starting an agent takes most of its time.
import { describe, expect, test } from "vitest";
import { chosenAgents } from "../src/agents";
import { runsIn } from "../src/connected";
import { situationsFor } from "../src/lost-edits/situations";
import { inPanels } from "../src/lost-edits/stages";
import {
  expectCancel,
  expectLoadToGoOn,
  expectNews,
  expectOurTools,
  expectSituationsToHold,
  expectTurnsToldApart,
} from "./panel-steps";

describe.for(chosenAgents())("$name, in a panel", (agent) => {
  const situations = situationsFor(agent);
  const getsOurTools = !agent.acp.ignoresStdioServers;

  test("loses no line, hears the news, has our tools, and is loaded and cancelled", async () => {
    const stage = await inPanels(agent, situations);
    const { writer, neighbour } = stage;
    await expectSituationsToHold(stage);
    // Otherwise nothing here would test that the editor's writes are the run's.
    expect.soft(writer.panel.written.length > 0).toBe(agent.acp.writesThroughEditor ?? false);

    await expectNews(stage, neighbour);
    await expectLoadToGoOn(stage, neighbour, async () => {
      await neighbour.panel.close();
      await neighbour.loadIn(writer.panel);
    });
    if (getsOurTools) await expectOurTools(stage, neighbour, "loaded.txt");
    await expectTurnsToldApart(stage, writer, neighbour);
    await expectCancel(stage, neighbour, "editor");
    expect(await runsIn(stage.bench)).toHaveLength(2);
  });
});
