// What each HTTP answer of the intake means, against a server that gives it.
import { once } from "node:events";
import http, { type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { askIntake } from "../src/companion/intake";
import type { Observation } from "../src/companion/observation";

const observation: Observation = {
  source: "editor",
  app: { bundleId: "com.example", name: "Example" },
  workspaceRoot: "/wörk",
  editorSession: "session",
  seq: 1,
  observedAtMs: 1,
};

async function serve(listener: RequestListener) {
  const server = http.createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { port: (server.address() as AddressInfo).port, token: "token", appId: "com.example" };
}

const answering = (status: number, body: string, headers = {}) =>
  serve((_, response) => response.writeHead(status, headers).end(body));

test("the observation is posted with the token, and not through the global agent", async () => {
  const viaGlobalAgent = vi.spyOn(http.globalAgent, "createConnection");
  const received = vi.fn();
  const credential = await serve(async (request, response) => {
    const { method, url, headers } = request;
    received(method, url, headers["x-companion-token"], JSON.parse(await text(request)));
    response.writeHead(201).end('{"stored": true}');
  });
  expect(await askIntake(credential, observation)).toEqual({ kind: "recording" });
  expect(received.mock.calls).toEqual([["POST", "/companion/observation", "token", observation]]);
  expect(viaGlobalAgent).not.toHaveBeenCalled();
});

test.each([
  [202, '{"reason": "capture-paused"}', {}, { kind: "not-capturing", reason: "capture-paused" }],
  [202, '{"stored": false}', {}, { kind: "dropped", appId: "com.example" }],
  [401, "{}", {}, { kind: "unpaired" }],
  [429, "{}", { "retry-after": "7" }, { kind: "throttled", waitMs: 7000 }],
  [429, "{}", { "retry-after": "never" }, { kind: "throttled", waitMs: 1000 }],
  [400, '{"error": "two\\nlines"}', {}, { kind: "rejected", status: 400, error: "two lines" }],
  [307, "<html>", { location: "/elsewhere" }, { kind: "rejected", status: 307, error: "" }],
])("%i %s %j", async (status, body, headers, expected) => {
  expect(await askIntake(await answering(status, body, headers), observation)).toEqual(expected);
});

test("the daemon is up only if it says so itself", async () => {
  const kindOf = async (server: ReturnType<typeof serve>) => (await askIntake(await server)).kind;
  expect(await kindOf(answering(200, '{"ok": true, "port": 1}'))).toBe("connected");
  expect(await kindOf(answering(200, "Some other server"))).toBe("daemon-down");
  expect(await kindOf(serve((request) => request.socket.destroy()))).toBe("daemon-down");
});
