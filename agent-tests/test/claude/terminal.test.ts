// How a connected Claude's turns and conversations end.
import { expect, test } from "vitest";
import { claude } from "../../src/agents/claude";
import { connect, runsIn } from "../../src/connected";
import { TerminalAgent } from "../../src/drivers/terminal";
import { setUpFixture } from "../../src/fixture";

test("a connected Claude ends its invocation when the model fails, and is a new run after /clear", async () => {
  const fixture = await setUpFixture(claude, {});
  connect(fixture);
  const terminal = new TerminalAgent(fixture);
  await terminal.prompt("Try your luck.");
  await terminal.failTurn();
  const failed = { status: "completed", invocations: [{ prompt: "Try your luck." }] };
  expect(await runsIn(fixture.bench)).toMatchObject([failed]);

  await terminal.command("/clear");
  await terminal.prompt("Start again.");
  await terminal.use(claude.tools.sidebench("editor_save", { path: "new.txt", content: "new\n" }));
  await terminal.finish();
  // The MCP server outlives `/clear`, and must follow to the new run.
  expect(await runsIn(fixture.bench)).toMatchObject([
    { ...failed, files: [] },
    { invocations: [{ prompt: "Start again." }], files: [{ path: "new.txt" }] },
  ]);
});
