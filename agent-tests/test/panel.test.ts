// An agent that an editor's panel starts behind `sidebench acp`. A test takes its processes through
// several steps, because starting an agent takes most of its time.
import { describe, expect, test } from "vitest";
import { areAllChosen, chosenAgents } from "../src/agents";
import { runsIn } from "../src/connected";
import { Panel } from "../src/drivers/panel";
import { judge } from "../src/lost-edits/outcome";
import { play, type Stage } from "../src/lost-edits/play";
import { SITUATIONS, situationsFor } from "../src/lost-edits/situations";
import { inPanels } from "../src/lost-edits/stages";
import { expectNoLoss } from "./no-loss";
import {
  ALONE,
  expectCancel,
  expectLoadToGoOn,
  expectNews,
  expectOurTools,
  expectOverlapToldApart,
  expectTurnsToldApart,
} from "./panel-steps";

describe.for(chosenAgents())("$name, in a panel", (agent) => {
  const situations = situationsFor(agent);
  const getsOurTools = !agent.acp.ignoresStdioServers;
  const slowTest = test.runIf(areAllChosen());

  async function expectSituationsToHold(stage: Stage, attribution = ALONE): Promise<void> {
    await expectNoLoss(stage, "proxied", situations);
    await stage.neighbour.finish();
    expect.soft(await runsIn(stage.bench)).toMatchObject([{ attribution }, { attribution }]);
  }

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

  slowTest("loses no line if the editor offers no files", async () => {
    const stage = await inPanels(agent, situations, { offersFiles: false });
    await expectSituationsToHold(stage);
    await expectCancel(stage, stage.neighbour, "sidebench");
  });

  slowTest("loses no line with two conversations at work in one process", async () => {
    const stage = await inPanels(agent, situations, { isShared: true });
    const { writer, neighbour } = stage;
    await expectSituationsToHold(stage, "inferred");
    await expectOverlapToldApart(stage, writer, neighbour);
    if (getsOurTools) await expectOurTools(stage, writer, "earlier.txt");
    if (getsOurTools) await expectOurTools(stage, neighbour, "later.txt");
    await expectLoadToGoOn(stage, writer, async () => {
      await writer.panel.close();
      await writer.loadIn(await Panel.start(stage));
    });
  });

  slowTest("loses no line, and is one run, if it is connected too", async () => {
    const stage = await inPanels(agent, situations, { isConnected: true });
    await expectSituationsToHold(stage);
    await expectNews(stage, stage.neighbour);
    await expectOurTools(stage, stage.neighbour, "connected.txt");
    expect(await runsIn(stage.bench)).toHaveLength(2);
  });

  // This shows that it is the proxy which keeps the lines, and not the panel or the daemon alone.
  slowTest("loses lines without the proxy", async () => {
    const stage = await inPanels(agent, SITUATIONS, { command: agent.acp.command, isShared: true });
    const results = [...(await play(stage, SITUATIONS))];
    await stage.neighbour.finish();
    const outcomes = results.map(([{ file }, told]) => judge(stage.bench.read(file), told));
    expect(outcomes).toContain("lost");
  });
});
