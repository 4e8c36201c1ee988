// A run's changes stay current, at the cost of the files that changed and no others.
import { Client, EventStream, type DaemonEvent } from "@sidebench/client";
import { expect, onTestFinished, test, vi } from "vitest";
import { Bench } from "../../../../client/test/harness/bench";
import { Changes } from "../../src/client/daemon/changes";
import { EventEmitter } from "../fake-vscode";

vi.mock("vscode", () => import("../fake-vscode"));

test("after the first read, only files that an event names are read, and only for their run", async () => {
  const bench = await Bench.start({ "other.txt": "0\n" });
  const { api, root } = bench;
  const { run_id, token } = await api.call("runs::attach", { name: "agent" });
  const agent = new Client({ url: bench.url, token: () => token }).workspace(root);
  for (const path of ["a", "b", "c"]) await agent.call("editor::save", { path, content: "1\n" });

  const asked: unknown[] = [];
  const client = new Client({
    url: bench.url,
    token: () => bench.token,
    fetch: (url, init) => (asked.push(JSON.parse(String(init?.body)).paths), fetch(url, init)),
  });
  const events = new EventEmitter<DaemonEvent>();
  const stream = new EventStream(bench.client, { onEvent: (event) => events.fire(event) });
  const changes = new Changes({
    client,
    state: "live",
    onEvent: events.event,
    onDidChange: new EventEmitter<void>().event,
  });
  onTestFinished(() => [stream.close(), changes.dispose()][0]);
  await expect.poll(() => stream.state).toBe("live");
  const files = () =>
    expect.poll(() =>
      changes.of(run_id, root).files?.map(({ path, hunks }) => `${path} ${hunks[0].state}`),
    );
  await files().toEqual(["a applied", "b applied", "c applied"]);

  await api.call("editor::save", { path: "unrelated.txt", content: "x\n" });
  await api.call("editor::move", { from: "a", to: "z" });
  await files().toEqual(["b applied", "c applied", "z applied"]);
  await api.call("journal::undo", {
    change_ids: [(await api.call("journal::log", { path: "b" })).changes[0].id],
  });
  await files().toEqual(["b undone", "c applied", "z applied"]);
  expect(asked[0]).toBeUndefined();
  expect(new Set(asked.slice(1).flat())).toEqual(new Set(["a", "z", "b"]));

  await api.call("editor::save", { path: "other.txt", content: "1\n" });
  const change_ids = [(await api.call("journal::log", { path: "other.txt" })).changes[0].id];
  await api.call("journal::assign", { change_ids, run_id });
  await files().toContain("other.txt applied");
  await api.call("journal::assign", { change_ids });
  await files().not.toContain("other.txt applied");
});
