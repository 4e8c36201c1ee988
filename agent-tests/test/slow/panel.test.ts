// Other ways in which an editor's panel may run an agent.
import { describe, expect, test } from "vitest";
import { chosenAgents } from "../../src/agents";
import { runsIn } from "../../src/connected";
import { Panel } from "../../src/drivers/panel";
import { judge } from "../../src/lost-edits/outcome";
import { play } from "../../src/lost-edits/play";
import { SITUATIONS, situationsFor } from "../../src/lost-edits/situations";
import { inPanels } from "../../src/lost-edits/stages";
import {
  expectCancel,
  expectLoadToGoOn,
  expectNews,
  expectOurTools,
  expectOverlapToldApart,
  expectSituationsToHold,
} from "../panel-steps";

describe.for(chosenAgents())("$name, in a panel", (agent) => {
  const situations = situationsFor(agent);
  const getsOurTools = !agent.acp.ignoresStdioServers;

  test("loses no line if the editor offers no files", async () => {
    const stage = await inPanels(agent, situations, { offersFiles: false });
    await expectSituationsToHold(stage);
    await expectCancel(stage, stage.neighbour, "sidebench");
  });

  test("loses no line with two conversations at work in one process", async () => {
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

  test("loses no line, and is one run, if it is connected too", async () => {
    const stage = await inPanels(agent, situations, { isConnected: true });
    await expectSituationsToHold(stage);
    await expectNews(stage, stage.neighbour);
    await expectOurTools(stage, stage.neighbour, "connected.txt");
    expect(await runsIn(stage.bench)).toHaveLength(2);
  });

  // This shows that it is the proxy which keeps the lines, and not the panel or the daemon alone.
  test("loses lines without the proxy", async () => {
    const stage = await inPanels(agent, SITUATIONS, { command: agent.acp.command, isShared: true });
    const results = [...(await play(stage, SITUATIONS))];
    await stage.neighbour.finish();
    const outcomes = results.map(([{ file }, told]) => judge(stage.bench.read(file), told));
    expect(outcomes).toContain("lost");
  });
});
