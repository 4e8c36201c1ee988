// The tests of an agent that gives some models `apply_patch` in place of its usual writing tools.
import { expect, test } from "vitest";
import type { Agent } from "../src/agents/agent";
import { patchOf } from "../src/agents/patch";
import { credits } from "../src/blame";
import { connect, runsIn } from "../src/connected";
import { LaunchedRun } from "../src/drivers/launched";
import { TerminalAgent } from "../src/drivers/terminal";
import { setUpFixture } from "../src/fixture";
import {
  AGENTS_LINE,
  FILE,
  listsIn,
  listWith,
  PERSONS_LINE,
  personSaves,
} from "../src/lost-edits/list";
import type { ToolCall } from "../src/model/api";

const PATCH = patchOf(
  `*** Update File: ${FILE}`,
  "@@",
  "-bread",
  `+${AGENTS_LINE}`,
  "*** Add File: new.txt",
  "+new",
);

/** `env` chooses such a model, and `inputOf` wraps a patch as the tool takes it. */
export function testPatching(
  agent: Agent,
  env: Record<string, string>,
  inputOf: (patch: string) => ToolCall["input"],
): void {
  test.for(["launched", "connected"])(
    `${agent.name}, %s, is credited with a patch's files`,
    async (kind) => {
      // Without tracing, only the paths in the call can make the credit certain.
      const fixture = await setUpFixture(agent, listsIn(FILE), { env, traced: false });
      const { bench } = fixture;
      if (kind === "connected") connect(fixture);
      const driver = kind === "connected" ? new TerminalAgent(fixture) : new LaunchedRun(fixture);
      await driver.prompt("Change the bread.");
      await driver.use(agent.tools.read(bench.path(FILE)));
      await personSaves(bench, FILE);
      const told = await driver.use({ name: "apply_patch", input: inputOf(PATCH) });
      await driver.finish();
      expect(bench.read(FILE), told).toBe(listWith({ agent: true, person: true }));

      const run_id = (await runsIn(bench))[0]?.id ?? "no run";
      expect(await credits(bench, FILE)).toEqual({
        [AGENTS_LINE]: run_id,
        [PERSONS_LINE]: "outside",
      });
      expect(await credits(bench, "new.txt")).toEqual({ new: run_id });
      const { messages } = await bench.client.call("runs::messages", { run_id });
      const call = messages.findLast((message) => message.kind === "tool_call");
      expect(call).toMatchObject({ tool_kind: "edit", status: "completed" });
      expect(call?.paths.toSorted()).toEqual([FILE, "new.txt"]);
    },
  );
}
