// Compares what the daemon really sends and documents with the types of the pinned SDK.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { dismissPrompt, openCanvas, sendPrompt } from "../../client/test/harness/canvases";
import { declareAgent } from "../../client/test/harness/scripted-agent";
import { startProbe } from "./probe";
import { objections, SDK, type Claim } from "./sdk-types";

interface Schema {
  $ref?: string;
  type?: string | string[];
  items?: Schema;
  properties?: Record<string, Schema>;
}

const read = (path: string | URL) => readFileSync(new URL(path, import.meta.url), "utf8");
const schemas: Record<string, Schema> = JSON.parse(read("../../docs/openapi.json")).components
  .schemas;

/** A documented schema in TypeScript. What it may give as null, the SDK leaves out. */
function typeOf(schema: Schema = {}): string {
  if (schema.$ref) return typeOf(schemas[schema.$ref.split("/").at(-1) ?? ""]);
  if (schema.items) return `${typeOf(schema.items)}[]`;
  if (!schema.type) return "rpc.CanvasJsonSchema";
  if (!schema.properties) {
    return [schema.type]
      .flat()
      .filter((it) => it !== "null")
      .join("|");
  }
  const fields = Object.entries(schema.properties).map(([name, it]) => `${name}: ${typeOf(it)}`);
  return `{ ${fields.join("; ")} }`;
}

/** Has the daemon send the probe one of everything. */
async function exercise() {
  const { bench, probe, received } = await startProbe({ topic: "tides" });
  await (await openCanvas(bench, "probe")).close();
  await bench.api.call("canvas::call-tool", {
    extension_id: "probe",
    tool: "shout",
    input: { words: "ahoy" },
  });

  const nextTurn = await declareAgent(bench, "puppet");
  const answer = probe.invoke("send_and_wait", { prompt: "Sound the bay." });
  await sendPrompt(bench, "Sound", "puppet");
  const turn = await nextTurn();
  turn.read("chart.txt");
  turn.say("Five fathoms.");
  turn.end();
  await answer;
  const refused = probe.invoke("send_and_wait", { prompt: "Again." });
  await dismissPrompt(bench, "Again");
  await refused;
  return { bench, probe, ...(await received()) };
}

test("our requests, answers, events, schemas and protocol version are the SDK's", async () => {
  const { bench, probe, open, close, events } = await exercise();
  const invoked = await probe.invoke("echo", { words: "ahoy" });
  const { canvases } = await bench.api.call("canvas::describe", { extension_id: "probe" });
  const connected = (await probe.invoke("connected")) as { result: { protocolVersion: number } };

  const request = {
    sessionId: expect.any(String),
    extensionId: "probe",
    canvasId: "dial",
    instanceId: probe.instance_id,
    host: { capabilities: { canvases: true } },
    session: { workingDirectory: bench.root },
  };
  const second = { ...request, instanceId: expect.any(String) };
  expect(open).toEqual([{ ...request, input: { topic: "tides" } }, second]);
  expect(close).toEqual(open.slice(1));
  expect(invoked).toEqual({ ...request, actionName: "echo", input: { words: "ahoy" } });
  const { url, title, status } = probe;
  const opened = { url, title, status };
  expect(opened).toEqual({ url: "http://127.0.0.1:1/dial", title: "A dial", status: "Turning" });
  expect(new Set(events.map(({ type }) => type))).toEqual(
    new Set([
      ...["session.canvas.opened", "session.canvas.closed", "session.idle", "session.error"],
      ...["external_tool.requested", "external_tool.completed", "user.message"],
      ...["assistant.turn_start", "assistant.message_delta", "assistant.message"],
      ...["tool.execution_start", "tool.execution_complete", "assistant.turn_end"],
    ]),
  );

  const declaration = { ...canvases[0], actions: canvases[0]?.actions.slice(0, 1) };
  const claims: Claim[] = [
    ["typeof SDK_PROTOCOL_VERSION", connected.result.protocolVersion],
    ["Whole<rpc.CanvasProviderOpenRequest>", open[0]],
    ["Whole<rpc.CanvasProviderOpenResult>", opened],
    ["Whole<rpc.CanvasProviderInvokeActionRequest>", invoked],
    ["Whole<rpc.CanvasProviderCloseRequest>", close[0]],
    ["Whole<sdk.CanvasDeclaration>", declaration],
    [`Same<sdk.CanvasDeclaration, ${typeOf(schemas.CanvasDeclaration)}>`, true],
    [`Same<Omit<sdk.CanvasAction, "handler">, ${typeOf(schemas.CanvasAction)}>`, true],
    ["rpc.LogResult", await probe.invoke("log", { message: "Noted." })],
    ["rpc.SessionMetadataSnapshot", await probe.invoke("snapshot")],
    ["rpc.UsageGetMetricsResult", await probe.invoke("metrics")],
    ...events.map((event): Claim => [
      `Extract<sdk.SessionEvent, { type: "${event.type}" }>`,
      event,
    ]),
  ];
  // Each is one step from a true claim, to show that a change on either side is noticed.
  const falsehoods: Claim[] = [
    ["typeof SDK_PROTOCOL_VERSION", connected.result.protocolVersion + 1],
    ["Whole<rpc.CanvasProviderCloseRequest>", open[0]],
    ["Whole<rpc.CanvasProviderOpenRequest>", close[0]],
    ["Whole<rpc.CanvasProviderCloseRequest>", Object.assign({}, close[0], { host: {} })],
    ["Whole<rpc.CanvasProviderOpenResult>", { ...opened, status: 1 }],
    [`Same<sdk.CanvasDeclaration & { icon?: string }, ${typeOf(schemas.CanvasDeclaration)}>`, true],
    [
      `Same<Omit<sdk.CanvasDeclaration, "inputSchema">, ${typeOf(schemas.CanvasDeclaration)}>`,
      true,
    ],
  ];
  const found = objections([...claims, ...falsehoods]);
  expect(found.slice(0, claims.length).filter(Boolean)).toEqual([]);
  expect(found.slice(claims.length)).toEqual(
    falsehoods.map(() => expect.stringMatching(/not assignable|is missing|known properties/)),
  );
});

test("the SDK that is installed is the one that is pinned and documented", () => {
  const { version } = JSON.parse(read(new URL("package.json", SDK)));
  expect(JSON.parse(read("../sdk/package.json")).dependencies).toEqual({
    "@github/copilot-sdk": version,
  });
  expect(read("../../docs/canvases.md")).toContain(` ${version} `);
});
