// Gemini loads no MCP server in a folder that it does not trust, and a worktree is a new folder.
import { dirname } from "node:path";
import { expect, test } from "vitest";
import type { Setup } from "../../src/agents/agent";
import { gemini } from "../../src/agents/gemini";
import { LaunchedRun } from "../../src/drivers/launched";
import { setUpFixture, writeAgentHome } from "../../src/fixture";
import { FILE, listsIn } from "../../src/lost-edits/list";

function withoutBlanketTrust(modelUrl: string): Setup {
  const setup = gemini.offline(modelUrl);
  delete setup.env.GEMINI_CLI_TRUST_WORKSPACE;
  return setup;
}

test("Gemini has Sidebench's tools in a worktree of a folder that its user trusts", async () => {
  const fixture = await setUpFixture({ ...gemini, offline: withoutBlanketTrust }, listsIn(FILE));
  const { bench } = fixture;
  const files = { ".gemini/trustedFolders.json": { [bench.root]: "TRUST_FOLDER" } };
  writeAgentHome(dirname(bench.home), { files });

  const run = new LaunchedRun(fixture, { executor: "worktree" });
  await run.prompt("Read the list.");
  expect(await run.use(gemini.tools.sidebench("editor_read", { path: FILE }))).toContain("cheese");
  await run.finish();
  expect((await run.get()).worktree).not.toBeNull();
});
