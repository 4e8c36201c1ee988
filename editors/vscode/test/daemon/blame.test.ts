// Blame is read again only for a file that changed.
import { Client, EventStream, type DaemonEvent } from "@sidebench/client";
import { expect, onTestFinished, test, vi } from "vitest";
import { Bench } from "../../../../client/test/harness/bench";
import { Journal } from "../../src/client/daemon/journal";
import type { Link } from "../../src/client/daemon/link";
import { EventEmitter } from "../fake-vscode";

vi.mock("vscode", () => import("../fake-vscode"));

test("a change to one file costs no request for the blame of another", async () => {
  const bench = await Bench.start({ a: "1\n", b: "1\n" });
  const { api, root } = bench;
  const asked: string[] = [];
  const client = new Client({
    url: bench.url,
    token: () => bench.token,
    fetch(url, init) {
      if (String(url).endsWith("/blame")) asked.push(JSON.parse(String(init?.body)).path);
      return fetch(url, init);
    },
  });
  const events = new EventEmitter<DaemonEvent>();
  const stream = new EventStream(bench.client, { onEvent: (event) => events.fire(event) });
  const link = { client, onEvent: events.event, onDidChange: new EventEmitter<void>().event };
  const journal = new Journal(link as unknown as Link);
  onTestFinished(() => {
    stream.close();
    journal.dispose();
  });
  await expect.poll(() => stream.state).toBe("live");
  async function blameBoth() {
    for (const path of ["a", "b"]) await journal.blame({ root, path });
  }

  await blameBoth();
  const outdated = new Promise((resolve) => journal.onDidChange(resolve));
  await api.call("editor::save", { path: "b", content: "2\n" });
  await outdated;
  await blameBoth();
  expect(asked).toEqual(["a", "b", "b"]);
});
