// What the link says as the daemon comes and goes, and how a query gathers its refreshes.
import { DaemonError } from "@sidebench/client";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { Link } from "../src/client/daemon/link";
import { Query } from "../src/client/daemon/query";

vi.mock("vscode", () => import("./fake-vscode"));
vi.mock("node:timers/promises", () => ({
  setTimeout: (ms: number) => new Promise((resolve) => setTimeout(resolve, ms)),
}));
beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers().unstubAllGlobals());

function start(token: string | null = "secret") {
  const daemon = {
    is: "up",
    asked: [] as string[],
    stream: null! as ReadableStreamDefaultController,
  };
  vi.stubGlobal("fetch", async (url: URL) => {
    daemon.asked.push(String(url));
    if (daemon.is === "down") throw new TypeError("fetch failed");
    if (daemon.is === "refusing") {
      return Response.json({ error: { code: "unauthenticated" } }, { status: 401 });
    }
    const body = new ReadableStream({ start: (controller) => void (daemon.stream = controller) });
    return new Response(body, { headers: { "sidebench-cursor": "7" } });
  });
  const link = new Link({
    current: () => (token ? { token, port: 1234, scopes: ["read", "steer"] } : undefined),
    onDidChange: () => ({ dispose() {} }),
  });
  onTestFinished(() => link.dispose());
  const stateAfter = async (ms: number) => (await vi.advanceTimersByTimeAsync(ms), link.state);
  return { daemon, link, stateAfter };
}

test("without a token nothing is sent", async () => {
  const { daemon, link, stateAfter } = start(null);
  link.connect();
  await expect(link.client.call("runs::list", {})).rejects.toThrow("did not answer");
  expect([await stateAfter(60_000), daemon.asked]).toEqual(["unpaired", []]);
});

test("a drop is shown as reconnecting, then as down, and the stream resumes from its cursor", async () => {
  const { daemon, link, stateAfter } = start();
  link.connect();
  expect([await stateAfter(1), link.canUse("steer"), link.canUse("launch")]).toEqual([
    "live",
    true,
    false,
  ]);
  daemon.stream.enqueue(new TextEncoder().encode("id: 9\nevent: journal::updated\ndata: {}\n\n"));
  daemon.is = "down";
  daemon.stream.close();
  expect(await stateAfter(5_000)).toBe("reconnecting");
  expect([await stateAfter(2_000), link.canUse("steer")]).toEqual(["down", false]);
  daemon.is = "up";
  expect(await stateAfter(5_000)).toBe("live");
  expect(daemon.asked.at(-1)).toBe("http://127.0.0.1:1234/api/v1/events?after=9");
});

test.each([
  ["down", "down"],
  ["refusing", "unpaired"],
])("a daemon that is %s from the start is shown as %s at once", async (is, state) => {
  const { daemon, link, stateAfter } = start();
  daemon.is = is;
  link.connect();
  expect(await stateAfter(1)).toBe(state);
});

test("a burst of refreshes makes one more request, and an answer from before a clear is dropped", async () => {
  let reads = 0;
  const query = new Query(() => new Promise((resolve) => setTimeout(resolve, 100, ++reads)));
  for (let events = 0; events < 50; events++) query.refresh();
  await vi.advanceTimersByTimeAsync(5_000);
  expect([reads, query.value]).toEqual([2, 2]);
  query.refresh();
  query.clear();
  await vi.advanceTimersByTimeAsync(5_000);
  expect([reads, query.value]).toEqual([3, undefined]);
});

test("a refusal replaces the value with its reason, and a missed answer leaves that to the link", async () => {
  const read = vi.fn().mockResolvedValueOnce("rows");
  read
    .mockRejectedValueOnce(DaemonError.unreachable(null))
    .mockRejectedValueOnce(new Error("No room"));
  const query = new Query(read);
  const seen = [];
  for (let times = 0; times < 3; times++) {
    query.refresh();
    await vi.advanceTimersByTimeAsync(1_000);
    seen.push(query.value ?? query.error);
  }
  expect(seen).toEqual(["rows", "rows", "No room."]);
});
