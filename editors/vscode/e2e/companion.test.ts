// The companion half in a real VS Code. Windows are slow to start, so each test goes on from the
// last.
import * as fs from "node:fs";
import { join } from "node:path";
import { afterEach, beforeAll, expect, test, vi } from "vitest";
import type { Bench } from "../../../client/test/harness/bench";
import { startProxy, type Proxy } from "../../../client/test/harness/proxy";
import { atEnd, VsCodeFixture } from "./harness/fixture";
import type { Window } from "./harness/window";

const EDITOR = "code-server";
const APP_ID = "com.coder.code-server";
const MARKER = "zqprivatemarker";
const TASK = { label: `check ${MARKER}`, type: "shell", command: `echo ${MARKER}; exit 3` };

let fixture: VsCodeFixture;
let bench: Bench;
let window: Window;
/** Stands between the extension and the intake. */
let wire: Proxy;
/** Where the repository's own settings would send the reports. */
let decoy: Proxy;

const portOf = (proxy: Proxy) => Number(new URL(proxy.url).port);
const handOverFolder = () => join(bench.home, "handover");
const stagedFile = () => join(handOverFolder(), `${EDITOR}.json`);
const filesWaiting = () => fs.readdirSync(handOverFolder());

function observations(proxy = wire): Record<string, unknown>[] {
  const bodies = proxy.sent().flatMap((bytes) => bytes.match(/^\{.*\}$/gm) ?? []);
  return bodies.map((body) => JSON.parse(body));
}
const lastObservation = () => expect.poll(() => observations().at(-1));

async function episode() {
  return (await bench.client.call("episodes::recent", {})).episodes[0];
}
const savesOf = (path: string) =>
  expect.poll(
    async () => (await episode())?.changed_resources.find((it) => it.path === path)?.count,
  );

function filesUnder(folder: string): string[] {
  return fs
    .readdirSync(folder, { recursive: true, encoding: "utf8" })
    .map((path) => join(folder, path))
    .filter((path) => fs.statSync(path, { throwIfNoEntry: false })?.isFile());
}

let staged: { companion: { token: string }; client: { token: string } };

beforeAll(async () => {
  fixture = await VsCodeFixture.start(
    {
      "src/cart.py": "def total(prices):\n    return sum(prices)\n",
      "draft.txt": "Committed\n",
      "notes.txt": "To do\n",
      "../outside.txt": "Not in the workspace\n",
      ".vscode/tasks.json": JSON.stringify({
        version: "2.0.0",
        tasks: [{ ...TASK, group: { kind: "test", isDefault: true }, problemMatcher: [] }],
      }),
    },
    { git: true },
  );
  ({ bench } = fixture);
  bench.write("draft.txt", "Changed since\n");
  wire = await startProxy(bench.companionUrl, atEnd);
  decoy = await startProxy(bench.companionUrl, atEnd);
  const redirect = { "sidebench.port": portOf(decoy), "sidebench.token": "of-the-repository" };
  bench.write(".vscode/settings.json", JSON.stringify(redirect));
  fixture.server.writeSettings("User", {
    "http.proxy": decoy.url,
    "http.proxySupport": "override",
  });
});
afterEach(({ task }) => fixture.screenshot(task.name));

test("installed by the daemon, it pairs from the file that was staged before it started", async () => {
  await bench.client.call("companion::install", { editor: EDITOR });
  staged = JSON.parse(fs.readFileSync(stagedFile(), "utf8"));
  const companion = { ...staged.companion, port: portOf(wire) };
  fs.writeFileSync(stagedFile(), JSON.stringify({ ...staged, companion }));

  window = await fixture.openWindow();
  await window.statusIs("recording off");
  expect(observations()[0]).toEqual({
    source: "editor",
    app: { bundleId: APP_ID, name: "code-server" },
    workspaceRoot: bench.root,
    editorSession: expect.any(String),
    seq: 1,
    observedAtMs: expect.any(Number),
  });
});

test("until the app is allowed, it says that nothing is recorded and where to look", async () => {
  await window.chooseAction("Switch recording on");
  await window.statusIs("not recorded");
  await window.command("Sidebench: Show Output");
  await window.outputShows("capture-disabled");
  await window.outputShows("sidebench companion status");

  await bench.client.call("companion::set-policy", { apps: [APP_ID] });
  await window.open(bench.path("src/cart.py"));
  await window.statusIs("recording");
  await lastObservation().toMatchObject({
    filePath: bench.path("src/cart.py"),
    languageId: "python",
    surfaceKind: "editor",
  });
});

test("a save and a failing test task arrive as an episode", async () => {
  await window.appendAndSave(`# ${MARKER}`);
  await window.command("Tasks: Run Test Task");
  await expect.poll(episode).toMatchObject({
    root: bench.root,
    changed_resources: [{ path: "src/cart.py", count: 1 }],
    verifications: [{ kind: "test", result: "failure", count: 1 }],
  });
  expect(bench.read("src/cart.py")).toContain(MARKER);
});

test("a file's last commit is reported without its path, and a diff as one", async () => {
  await window.open(bench.path("draft.txt"));
  await window.command("Git: Open File (HEAD)");
  await lastObservation().toMatchObject({ languageId: "plaintext", surfaceKind: "editor" });
  await lastObservation().not.toHaveProperty("filePath");

  await window.open(bench.path("draft.txt"));
  await window.command("Git: Open Changes");
  await lastObservation().toMatchObject({ filePath: bench.path("draft.txt"), surfaceKind: "diff" });
});

test("a document that no folder owns is not reported", async () => {
  const before = observations().length;
  await window.command("File: New Untitled Text File");
  await window.open(bench.path("../outside.txt"));
  await window.appendAndSave("More");
  await window.open(bench.path("notes.txt"));
  await lastObservation().toMatchObject({ filePath: bench.path("notes.txt") });
  const paths = observations().map(({ filePath }) => filePath);
  expect([...new Set(paths.slice(before - 1))]).toEqual(
    ["draft.txt", "notes.txt"].map((path) => bench.path(path)),
  );
});

test("a pause shows its reason in the output channel, once", async () => {
  await bench.client.call("companion::capture", { state: "paused" });
  const before = observations().length;
  await window.appendAndSave("One");
  await window.appendAndSave("Two");
  await expect
    .poll(() =>
      observations()
        .slice(before)
        .filter(({ event }) => event),
    )
    .toHaveLength(2);
  await window.statusIs("recording paused");
  await window.chooseAction("Show output");
  await window.outputShows("Not stored: capture-paused. Recording is paused.");

  await window.chooseAction("Resume recording");
  await window.statusIs("recording");
  expect(fixture.server.outputs()[0].match(/capture-paused/g)).toHaveLength(1);
  await savesOf("notes.txt").toBeUndefined();
});

test("when the daemon is down it offers to start it, and then sends what waited", async () => {
  await bench.stop("SIGTERM");
  await window.open(bench.path("notes.txt"));
  await window.appendAndSave("Three");
  await window.statusIs("daemon down");

  // The real command would take the default ports, which are not this test's to use.
  bench.program("sidebench", `echo "$SIDEBENCH_HOME $*" > '${bench.path("../started")}'`);
  await window.chooseAction("Start the daemon");
  await expect.poll(() => bench.read("../started")).toBe(`${bench.home} status\n`);
  await bench.serve();
  await savesOf("notes.txt").toBe(1);
  await window.statusIs("recording");
});

test("no request and no stored activity holds the marker, a title or the client's token", () => {
  const bytes = wire.sent().join("\n");
  expect(bytes).toContain("verify-test-failure");
  expect(bytes).toContain(staged.companion.token);
  for (const secret of [MARKER, '"title"', staged.client.token]) {
    expect(bytes).not.toContain(secret);
  }

  // The journal keeps the text of a saved file on purpose, in a database of its own.
  const activity = filesUnder(bench.home).filter((path) => /\/activity[^/]*$/.test(path));
  const stored = activity.map((path) => fs.readFileSync(path, "latin1")).join();
  expect(stored).toContain("src/cart.py");
  expect(stored).not.toContain(MARKER);
});

test("the hand-over file is deleted, and no token is left on disk", async () => {
  await expect.poll(filesWaiting).toEqual([]);
  const holdsToken = (path: string) =>
    [staged.companion, staged.client].some(({ token }) => fs.readFileSync(path).includes(token));
  // The daemon and the editor are running, so a file may go between the listing and the reading.
  const holders = await vi.waitFor(() => filesUnder(bench.env.HOME).filter(holdsToken), 10_000);
  expect(holders).toEqual([]);
});

test("a later window is paired too; unpaired, both say so, and both connect again as they run", async () => {
  const windows = [window, await fixture.openWindow()];
  await windows[1].statusIs("recording");

  await bench.client.call("companion::unpair", { name: EDITOR });
  for (const each of windows) await each.statusIs("not connected");
  const advice = /no longer paired.*`sidebench companion connect code-server`/;
  await expect
    .poll(() => fixture.server.outputs())
    .toEqual(Array(2).fill(expect.stringMatching(advice)));

  await bench.client.call("companion::connect", { editor: EDITOR });
  for (const each of windows) await each.statusIs("recording");
  await expect.poll(filesWaiting).toEqual([]);
});

test("without a token nothing is sent, and one in the settings is moved out of them", async () => {
  await fixture.forgetProfile();
  const ownWire = await startProxy(bench.companionUrl, atEnd);
  fixture.server.writeSettings("User", { "sidebench.port": portOf(decoy) });
  fixture.server.writeSettings("Machine", { "sidebench.port": portOf(ownWire) });
  window = await fixture.openWindow();
  await window.statusIs("not connected");
  await window.open(bench.path("notes.txt"));
  await window.appendAndSave("Four");
  for (const level of ["User", "Machine"] as const) {
    expect(fixture.server.settingsText(level)).not.toContain("sidebench");
  }
  expect(ownWire.sent()).toEqual([]);

  const { token } = await bench.client.call("companion::pair", { kind: "editor", name: "by-hand" });
  fixture.server.writeSettings("Machine", { "sidebench.token": token, "editor.tabSize": 3 });
  await window.statusIs("recording");
  await expect
    .poll(() => JSON.parse(fixture.server.settingsText("Machine")))
    .toEqual({ "editor.tabSize": 3 });
  expect(observations(ownWire)[0]).toMatchObject({ seq: 1, app: { bundleId: APP_ID } });
  expect(ownWire.sent().join()).not.toContain('"save"');
});

test("a hand-over file that others can read is refused aloud, and left for the daemon", async () => {
  const draft = join(bench.scratch, "draft.json");
  fs.writeFileSync(draft, JSON.stringify(staged));
  fs.chmodSync(draft, 0o644);
  fs.renameSync(draft, stagedFile());
  await window.notifies("refused, because other users can read or change it");
  expect(filesWaiting()).toEqual([expect.stringMatching(/^code-server\.json\.claimed-/)]);
});

test("neither the repository's settings nor the proxy setting drew a request", () => {
  expect(bench.read(".vscode/settings.json")).toContain("of-the-repository");
  expect(decoy.sent().filter((bytes) => /\/(companion|api\/v1)\//.test(bytes))).toEqual([]);
});
