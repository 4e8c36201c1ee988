// The stream client against a real daemon, through a proxy that misbehaves.
import { expect, onTestFinished, test, vi } from "vitest";
import { Client, EventStream, type StreamOptions, type StreamState } from "../../src";
import { Bench } from "../harness/bench";
import { startProxy } from "../harness/proxy";

async function follow(bench: Bench, url: string, options: Partial<StreamOptions> = {}) {
  const paths: string[] = [];
  const states: StreamState[] = [];
  const stream = new EventStream(new Client({ url, token: () => bench.token }), {
    backoffMs: () => 20,
    onEvent: (event) => event.type === "editor::changed" && paths.push(event.data.path),
    onState: (state) => states.push(state),
    ...options,
  });
  onTestFinished(() => stream.close());
  await expect.poll(() => states).toContain("live");
  return { stream, paths, states };
}

async function create(bench: Bench, ...paths: string[]) {
  for (const path of paths) await bench.api.call("editor::create", { path, content: "x\n" });
}

test("the stream drops after event 3, and 4 to 6 arrive once each", async () => {
  const bench = await Bench.start();
  const proxy = await startProxy(bench.url);
  const { stream, paths, states } = await follow(bench, proxy.url);
  await create(bench, "1", "2", "3");
  await expect.poll(() => paths).toEqual(["1", "2", "3"]);

  proxy.drop();
  await expect.poll(() => stream.state).toBe("reconnecting");
  await create(bench, "4", "5", "6");
  proxy.restore();
  await create(bench, "last");

  await expect.poll(() => paths).toEqual(["1", "2", "3", "4", "5", "6", "last"]);
  expect(states).toEqual(["live", "reconnecting", "live"]);
});

test("a proxy stops forwarding the stream: the client notices, reconnects and catches up", async () => {
  const bench = await Bench.start();
  const proxy = await startProxy(bench.url);
  const { paths, states } = await follow(bench, proxy.url, { stallMs: 1_000 });
  await create(bench, "before");
  await expect.poll(() => paths).toEqual(["before"]);

  proxy.stall();
  await create(bench, "during", "last");

  await expect.poll(() => paths).toEqual(["before", "during", "last"]);
  expect(states.slice(0, 3)).toEqual(["live", "reconnecting", "live"]);
});

test("a stream that drops before its first event misses nothing and replays nothing", async () => {
  const bench = await Bench.start();
  await create(bench, "earlier");
  const proxy = await startProxy(bench.url);
  const { paths } = await follow(bench, proxy.url);

  proxy.drop();
  await create(bench, "missed");
  proxy.restore();

  await expect.poll(() => paths).toEqual(["missed"]);
});

test("the cursor holds across a daemon restart", async () => {
  const bench = await Bench.start();
  const { paths } = await follow(bench, bench.url);
  await create(bench, "before");
  await bench.stop("SIGTERM");
  await bench.serve();
  await create(bench, "after");
  await expect.poll(() => paths).toEqual(["before", "after"]);
});

test("a revoked token ends the stream as unauthenticated", async () => {
  const bench = await Bench.start();
  const request = { name: "reader", scopes: ["read" as const], kind: "person" as const };
  const { id, token } = await bench.client.call("tokens::create", request);
  const stream = new EventStream(new Client({ url: bench.url, token: () => token }), {
    onEvent: vi.fn(),
  });
  onTestFinished(() => stream.close());
  await expect.poll(() => stream.state).toBe("live");

  await bench.client.call("tokens::revoke", { id });
  await expect.poll(() => stream.state).toBe("unauthenticated");
});
