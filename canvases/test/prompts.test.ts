// Prompts that the real SDK sends, and the events that answer them.
import { expect, test } from "vitest";
import {
  dismissPrompt,
  promptWith,
  sendPrompt,
  waitingPrompts,
} from "../../client/test/harness/canvases";
import { declareAgent, outputOf } from "../../client/test/harness/scripted-agent";
import { startProbe } from "./probe";

const AN_ID = expect.stringMatching(/./);
const responseSchema = { type: "object", properties: { depth: { type: "number" } } };

test("session.send waits for the person, and is no error even when it is refused", async () => {
  const { bench, probe, received } = await startProbe();
  const attachments = [{ type: "file", path: bench.path("chart.txt") }];
  expect(await probe.invoke("send", { prompt: "Sound the bay.", attachments })).toEqual(AN_ID);
  expect(await probe.invoke("send", { prompt: " " })).toEqual(AN_ID);
  expect(await probe.invoke("send", { prompt: "x".repeat(300 << 10) })).toEqual(AN_ID);

  const prompt = `Sound the bay.\n\nAttached: ${bench.path("chart.txt")}`;
  expect(await waitingPrompts(bench)).toMatchObject([
    { canvas: { instance_id: probe.instance_id, title: "A dial", prompt } },
  ]);
  const errors = (await received()).events.filter(({ type }) => type === "session.error");
  expect(errors).toMatchObject([
    { data: { message: expect.stringContaining("empty") } },
    { data: { message: expect.stringContaining("256 KiB") } },
  ]);
});

test("sendAndWait gives the agent's last message, and session.on hears the turn", async () => {
  const { bench, probe, received } = await startProbe();
  const nextTurn = await declareAgent(bench, "puppet");
  const answer = probe.invoke("send_and_wait", { prompt: "How deep is it?" });
  await sendPrompt(bench, "How deep", "puppet");
  const turn = await nextTurn();
  expect(turn.prompt).toContain("How deep is it?");
  expect(turn.prompt).toContain(probe.instance_id);
  turn.say("I will look.");
  turn.tool({ title: "Sound", kind: "execute" })({ content: outputOf("5") });
  turn.say("Five fathoms.");
  turn.end();
  expect(await answer).toBe("Five fathoms.");

  const { events, idles } = await received();
  expect(events.filter(({ type }) => type !== "assistant.message_delta")).toMatchObject([
    { type: "session.canvas.opened", data: { instanceId: probe.instance_id } },
    { type: "user.message", data: { content: expect.stringContaining("How deep is it?") } },
    { type: "assistant.turn_start" },
    { type: "assistant.message", data: { content: "I will look." } },
    { type: "tool.execution_start", data: { toolName: "bash" } },
    { type: "tool.execution_complete", data: { success: true, result: { content: "5" } } },
    { type: "assistant.message", data: { content: "Five fathoms." } },
    { type: "assistant.turn_end" },
    { type: "session.idle" },
  ]);
  const deltas = events.map((it) =>
    it.type === "assistant.message_delta" ? it.data.deltaContent : "",
  );
  expect(deltas.join("")).toBe("I will look.Five fathoms.");
  expect(events.map(({ parentId }) => parentId)).toEqual([
    null,
    ...events.slice(0, -1).map(({ id }) => id),
  ]);
  expect(idles).toEqual(events.slice(-1));
});

test("a structured sendAndWait tells the agent its schema, and gives the answer", async () => {
  const { bench, probe } = await startProbe();
  const nextTurn = await declareAgent(bench, "puppet");
  const answer = probe.invoke("send_and_wait", { prompt: "How deep is it?", responseSchema });
  await sendPrompt(bench, "How deep", "puppet");
  const turn = await nextTurn();
  expect(turn.prompt).toContain('"depth"');
  turn.say('{"depth": 5}');
  turn.end();
  expect(await answer).toBe('{"depth": 5}');
});

test.for([
  { kind: "plain", options: {} },
  { kind: "structured", options: { responseSchema } },
])("a dismissal fails a $kind sendAndWait", async ({ options }) => {
  const { bench, probe } = await startProbe();
  const answer = probe.invoke("send_and_wait", { prompt: "How deep is it?", ...options });
  await dismissPrompt(bench, "How deep");
  expect(await answer).toEqual({ failed: expect.stringContaining("dismissed") });
});

test("a linked run answers unasked, another turn's end is not taken for it, and a crash fails it", async () => {
  const { bench, probe } = await startProbe();
  const nextTurn = await declareAgent(bench, "puppet");
  await bench.api.call("trust::grant", {});
  const run = await bench.api.call("runs::launch", { agent: "puppet", prompt: "Row." });
  await bench.client.call("canvas::link", { instance_id: probe.instance_id, run_id: run.id });
  const rowing = await nextTurn();

  const answer = probe.invoke("send_and_wait", { prompt: "How deep is it?" });
  const invocations = async () =>
    (await bench.client.call("runs::get", { run_id: run.id })).invocations;
  await expect.poll(invocations).toHaveLength(2);
  rowing.say("Rowed.");
  rowing.end();
  const sounding = await nextTurn();
  sounding.say("Five fathoms.");
  sounding.end();
  expect(await answer).toBe("Five fathoms.");

  await bench.client.call("canvas::link", { instance_id: probe.instance_id });
  const second = probe.invoke("send_and_wait", { prompt: "And now?" });
  const { id } = await promptWith(bench, "And now?");
  await bench.client.call("canvas::send", { item_id: id, run_id: run.id });
  (await nextTurn()).crash("Sprang a leak");
  expect(await second).toEqual({ failed: expect.stringContaining("exited") });
});
