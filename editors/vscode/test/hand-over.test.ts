// Claiming, sharing and refusing hand-over files, on real files.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { HandOverWatcher, SHARE_FOR_MS } from "../src/connection/hand-over";
import { scratchFolder } from "./scratch";

let folder: string;
const staged = () => join(folder, "code.json");
const names = () => fs.readdirSync(folder).sort();
const claimed = [expect.stringMatching(/^code\.json\.claimed-/)];
const fromNow = (ms: number) => new Date(Date.now() + ms).toISOString();

beforeEach(() => {
  folder = join(scratchFolder(), "home", "handover");
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] });
});
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

function stage(changes: object | string = {}, path = staged()) {
  const handOver = {
    version: 1,
    editor: "code",
    app_id: "com.microsoft.VSCode",
    expires_at: fromNow(300_000),
    companion: { port: 19388, token: "companion-secret" },
    client: { port: 19380, token: "client-secret", scopes: ["read", "steer"] },
  };
  fs.mkdirSync(folder, { recursive: true });
  const text = typeof changes === "string" ? changes : JSON.stringify({ ...handOver, ...changes });
  fs.writeFileSync(path, text, { mode: 0o600 });
  return handOver;
}

function openWindow() {
  const handlers = { store: vi.fn(async () => {}), refused: vi.fn(), failed: vi.fn() };
  const watcher = new HandOverWatcher(folder, "code", handlers);
  onTestFinished(() => watcher.dispose());
  return { ...handlers, watcher };
}

test("a file staged before the start is claimed, stored once and then deleted", async () => {
  const handOver = stage({ added_later: true });
  const { watcher, store } = openWindow();
  await watcher.watch();
  expect(names()).toEqual(claimed);
  await watcher.watch();
  expect(store.mock.calls).toEqual([[handOver]]);
  vi.advanceTimersByTime(SHARE_FOR_MS);
  expect(names()).toEqual([]);
});

test("a file is found in a home that did not exist at the start", async () => {
  const { watcher, store, failed } = openWindow();
  await watcher.watch();
  stage();
  await vi.waitFor(() => expect(store).toHaveBeenCalled(), { timeout: 4000 });
  expect(failed).not.toHaveBeenCalled();
});

test("every window that races for the file gets the credentials", async () => {
  const handOver = stage();
  const windows = [openWindow(), openWindow(), openWindow()];
  await Promise.all(windows.map(({ watcher }) => watcher.watch()));
  expect(names()).toEqual(claimed);
  vi.advanceTimersByTime(SHARE_FOR_MS);
  expect(names()).toEqual([]);
  for (const { store, failed } of windows) {
    expect(store.mock.calls).toEqual([[handOver]]);
    expect(failed).not.toHaveBeenCalled();
  }
});

test("of two claims the newer is stored last", async () => {
  stage({ app_id: "older" });
  await openWindow().watcher.watch();
  vi.advanceTimersByTime(1);
  stage({ app_id: "newer" });
  const { watcher, store } = openWindow();
  await watcher.watch();
  expect(store.mock.calls).toMatchObject([[{ app_id: "older" }], [{ app_id: "newer" }]]);
});

test("a window that closes deletes what it has stored, or the daemon would revoke it", async () => {
  stage();
  const { watcher } = openWindow();
  await watcher.watch();
  watcher.dispose();
  expect(names()).toEqual([]);
});

test("a file about to expire is deleted at once", async () => {
  stage({ expires_at: fromNow(500) });
  const { watcher, store } = openWindow();
  await watcher.watch();
  expect(store).toHaveBeenCalledOnce();
  expect(names()).toEqual([]);
});

test("other editors' files and the daemon's drafts are left alone", async () => {
  const others = ["code-insiders.json", "code-server.json", "code.json.tmp"];
  for (const name of others) stage({}, join(folder, name));
  const { watcher, store } = openWindow();
  await watcher.watch();
  expect(store).not.toHaveBeenCalled();
  expect(names()).toEqual(others);
});

test("credentials that could not be stored are left for the daemon to revoke", async () => {
  stage();
  const { watcher, store, failed } = openWindow();
  store.mockRejectedValue(new Error("the keyring is locked"));
  await watcher.watch();
  watcher.dispose();
  expect(failed).toHaveBeenCalledOnce();
  expect(names()).toEqual(claimed);
});

function stageWithMode(mode: number) {
  stage();
  fs.chmodSync(staged(), mode);
}

function stageAsAnotherUser() {
  stage();
  vi.spyOn(process, "getuid").mockReturnValue(fs.statSync(staged()).uid + 1);
}

function stageLink() {
  stage({}, join(folder, "../target"));
  fs.symlinkSync("../target", staged());
}

test.each<[string, () => unknown]>([
  ["it has expired", () => stage({ expires_at: fromNow(0) })],
  ["other users can read or change it", () => stageWithMode(0o640)],
  ["other users can read or change it", () => stageWithMode(0o604)],
  ["other users can read or change it", () => stageWithMode(0o602)],
  ["it belongs to another user", stageAsAnotherUser],
  ["it is a symbolic link", stageLink],
  ["it is not a regular file", () => fs.mkdirSync(staged())],
  ["it is not a regular file", () => execFileSync("mkfifo", ["-m", "600", staged()])],
  ["it is too large", () => stage({ padding: "x".repeat(100_000) })],
  ["it is malformed", () => stage('{"token": companion-secret')],
  ["it is malformed", () => stage("null")],
  ["it is malformed", () => stage({ expires_at: "soon" })],
  ["it is malformed", () => stage({ companion: { port: 70_000, token: "t" } })],
  ["it is malformed", () => stage({ companion: { port: 1, token: "t\r\nhost: x" } })],
  ["it is for another version of this extension", () => stage('{"version": 2}')],
  ["it is for another editor", () => stage({ editor: "cursor" })],
])("case %#: a file is refused and left for the daemon because %s", async (reason, prepare) => {
  fs.mkdirSync(folder, { recursive: true });
  prepare();
  const winner = openWindow();
  const loser = openWindow();
  for (const { watcher } of [winner, loser, winner]) await watcher.watch();
  for (const { watcher, store, refused } of [winner, loser]) {
    watcher.dispose();
    expect(refused.mock.calls).toEqual([[reason]]);
    expect(store).not.toHaveBeenCalled();
  }
  expect(names()).toEqual(claimed);
});
