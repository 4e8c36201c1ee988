// What an extension gives agents beside its canvases.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { expect, onTestFinished, test } from "vitest";
import { httpEndpoint } from "../../client/test/harness/agent";
import { Bench } from "../../client/test/harness/bench";
import { installCanvas } from "../../client/test/harness/canvases";
import { declareAgent } from "../../client/test/harness/scripted-agent";
import { refusal, startProbe } from "./probe";

test("a tool gives its result, its error or its denial", async () => {
  const { bench } = await startProbe();
  const shout = (words: unknown) => ({ extension_id: "probe", tool: "shout", input: { words } });
  expect(await bench.api.call("canvas::call-tool", shout("ahoy"))).toEqual({ result: "AHOY" });

  const refused = (words: unknown) => refusal(bench, "canvas::call-tool", shout(words));
  const failed = { status: 422, code: "tool_failed" };
  expect(await refused("")).toMatchObject({ ...failed, message: "There is nothing to shout." });
  expect(await refused("secret")).toMatchObject({ ...failed, message: "Not that." });
  expect(await refused(5)).toMatchObject({ status: 400 });
});

test("an MCP client lists and calls a tool under its own name, unless that is taken", async () => {
  const { bench } = await startProbe();
  const extension_id = installCanvas(bench, "test/fixtures/probe", "twin");
  await bench.api.call("canvas::describe", { extension_id });
  const client = new Client({ name: "robot", version: "1.0.0" });
  await client.connect(new StreamableHTTPClientTransport(...(await httpEndpoint(bench, "robot"))));
  onTestFinished(() => client.close());

  const { tools } = await client.listTools();
  expect(tools.filter(({ name }) => name.includes("shout"))).toMatchObject([
    {
      name: "shout",
      description: expect.stringContaining("Says it louder."),
      inputSchema: { required: ["words"] },
    },
    { name: "twin_shout" },
  ]);
  const call = (name: string, words: string) => client.callTool({ name, arguments: { words } });
  const saying = (words: string) => [{ type: "text", text: expect.stringContaining(words) }];
  for (const name of ["shout", "twin_shout"]) {
    const { isError = false, content } = await call(name, "ahoy");
    expect({ isError, content }).toEqual({ isError: false, content: saying("AHOY") });
  }
  expect(await call("shout", "")).toMatchObject({ isError: true, content: saying("nothing to") });
});

test("hooks add to an agent's prompts: sessionStart to the first, userPromptSubmitted to each", async () => {
  const bench = await Bench.start({}, { git: true });
  const nextTurn = await declareAgent(bench, "puppet");
  const extension_id = installCanvas(bench, "test/fixtures/hooks");
  expect(await bench.api.call("canvas::describe", { extension_id })).toMatchObject({
    canvases: [],
    hooks: true,
    warnings: [expect.stringContaining("slash commands")],
  });
  const heard = async () => {
    const turn = await nextTurn();
    turn.end();
    return turn.prompt;
  };

  await bench.api.call("trust::grant", {});
  const { id } = await bench.api.call("runs::launch", { agent: "puppet", prompt: "cast off" });
  const first = await heard();
  expect(first).toContain("cast off");
  expect(first).toContain(`A new session in ${bench.root}, in 2`);
  expect(first).toContain("You said CAST OFF");

  await bench.client.call("runs::resume", { run_id: id, prompt: "drop anchor" });
  const second = await heard();
  expect(second).toContain("You said DROP ANCHOR");
  expect(second).not.toContain("session in");

  await bench.client.call("runs::resume", { run_id: id, prompt: "stumble" });
  expect(await heard()).toBe("stumble");

  await bench.api.call("runs::launch", { agent: "puppet", prompt: "apart", executor: "worktree" });
  expect(await heard()).toContain("You said APART");
});
