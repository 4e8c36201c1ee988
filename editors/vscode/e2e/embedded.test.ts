// The editor that the daemon starts where a run executes. It is slow to start, so each test goes on
// from the last.
import * as fs from "node:fs";
import { join } from "node:path";
import type { Run } from "@sidebench/client";
import { afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import type { Bench } from "../../../client/test/harness/bench";
import { commandsWhere } from "../../../client/test/harness/processes";
import { declareAgent, type Turn } from "../../../client/test/harness/scripted-agent";
import { startSshd, type Sshd } from "../../../client/test/harness/sshd";
import { atEnd, VsCodeFixture } from "./harness/fixture";
import { rawRequestStatus, WEBSOCKET } from "./harness/raw-request";
import { textOf, type Window } from "./harness/window";

const FILE = `price lists/today's "fresh" #1.txt`;
const PRICES = "apples 1\nbread 2\ncheese 3\ndates 4\n";

let fixture: VsCodeFixture;
let bench: Bench;
let box: Sshd;
let nextTurn: () => Promise<Turn>;

/** Whatever code-server starts inherits the variable. */
const editorProcesses = () =>
  commandsWhere((pid) => {
    const environment = fs.readFileSync(`/proc/${pid}/environ`, "utf8").split("\0");
    return environment.some(
      (it) => it.startsWith("SIDEBENCH_EMBEDDED=") && it.includes(bench.scratch),
    );
  });

beforeAll(async () => {
  fixture = await VsCodeFixture.start({ [FILE]: PRICES }, { folder: `the "corner" shop's books` });
  ({ bench } = fixture);
  nextTurn = await declareAgent(bench, "coder", "Writes code", atEnd);
  box = await startSshd(bench, atEnd);
  box.declare("box", { path: [bench.bin] });
  await bench.api.call("trust::grant", {});
  await bench.client.call("companion::connect", { editor: "code-server", access: "launch" });
});
afterEach(({ task }) => fixture.screenshot(`${task.suite?.name} ${task.name}`));

describe.each([
  { executor: "local", task: "Raise the bread", line: 2, text: "bread 5" },
  { executor: "box", task: "Raise the cheese", line: 3, text: "cheese 7" },
])("in a run on $executor", ({ executor, task, line, text }) => {
  let run: Run;
  let turn: Turn;
  let window: Window;
  let link: string;
  /** The run's files where it executes. */
  let folder: string;
  const content = () => fs.readFileSync(join(folder, FILE), "utf8");
  const lines = () => window.page.locator(".editor-group-container .view-lines");

  test("it opens a file at a line", async () => {
    const { id } = await bench.api.call("runs::launch", { agent: "coder", prompt: task, executor });
    // The first connection copies the helper over.
    turn = await vi.waitFor(nextTurn, 60_000);
    folder = executor === "box" ? box.folderOf(id) : bench.root;
    const raised = content()
      .split("\n")
      .with(line - 1, text);
    turn.write(join(folder, FILE), raised.join("\n"));
    run = await bench.client.call("runs::get", { run_id: id });
    expect(run.capabilities.embedded_vscode).toBe(true);

    const spot = { run_id: id, editor_id: "internal_vscode", path: FILE, line };
    link = (await bench.client.call("ide::open", spot)).url ?? "";
    window = await fixture.visit(link);
    await textOf(lines()).toContain(text);
    await textOf(window.page.locator('[id="status.editor.selection"]')).toBe(`Ln ${line}, Col 1`);
    // The explorer reveals only a file that VS Code takes for one of its folder.
    await textOf(window.page.locator(".explorer-folders-view .selected")).toContain("fresh");
  });

  test("the extension is connected, follows the run, and offers no mutation", async () => {
    await window.statusIs("connected");
    await textOf(window.counts).toBe("1 running");
    // That pairing is for the user's own code-server, where no agent can read it.
    expect(fs.readdirSync(join(bench.home, "handover"))).toContain("code-server.json");
    await textOf(window.page.locator(".codelens-decoration:visible")).toContain(`coder: ${task}`);
    const tab = window.page.locator(".tab.active .tab-label");
    await expect.poll(() => tab.getAttribute("aria-label")).toContain(`Changed by coder: ${task}`);

    await window.counts.click();
    const row = window.row("Runs", task);
    expect(await window.menu(row, "Show Transcript")).toEqual(["Show Transcript", "Show Changes"]);
    turn.say("The price is up.");
    await textOf(window.transcript.getByLabel("Transcript")).toContain("The price is up.");
    turn.end();
    await textOf(row).toContain("finished");
    expect(await window.transcript.getByRole("button", { name: /…$/ }).count()).toBe(0);
    await fixture.screenshot(`${executor} transcript`);
    await window.transcript.getByRole("button", { name: /^Diff/ }).click();
    await textOf(window.page.locator(".editor.modified .view-lines")).toContain(text);
  });

  test("a save made there is the person's", async () => {
    await window.page.locator(".tab").first().click();
    await lines().getByText("apples").click();
    const mine = `figs from ${executor}`;
    await window.page.keyboard.press("ControlOrMeta+End");
    await window.page.keyboard.insertText(`${mine}\n`);
    // In a browser VS Code also saves by itself, which the local run is left to.
    if (executor === "box") await window.page.keyboard.press("ControlOrMeta+s");
    await expect.poll(content).toContain(mine);
    const log = () => bench.client.call("journal::log", { root: run.review_root, path: FILE });
    await expect
      .poll(async () => (await log()).changes[0])
      .toMatchObject({
        patch: expect.stringContaining(`+${mine}`),
        author: { kind: "person", run_id: null },
        basis: "editor",
      });
    expect(bench.read(FILE)?.includes(mine)).toBe(executor === "local");
  });

  test("it lets in its own origin with its credential, and nothing else", async () => {
    const { origin, port } = new URL(link);
    const cookies = await window.page.context().cookies(origin);
    const own = cookies.filter(({ name }) => name.endsWith(`-${port}`));
    const cookie = own.map(({ name, value }) => `${name}=${value}`).join("; ");
    expect(own).toMatchObject([{ httpOnly: true, sameSite: "Strict" }]);
    const callers = {
      own: { cookie, origin },
      "no credential": { origin },
      "a wrong credential": { cookie: `${cookie}0`, origin },
      "the page's token": { authorization: `Bearer ${bench.token}`, origin },
      "a foreign Origin": { cookie, origin: "http://elsewhere.invalid" },
      "the page's Origin": { cookie, origin: bench.url },
      "a foreign Host": { cookie, host: "elsewhere.invalid", origin: "http://elsewhere.invalid" },
      "no Origin": { cookie },
    };
    const answers: Record<string, number[]> = {};
    for (const [who, headers] of Object.entries(callers)) {
      answers[who] = [
        await rawRequestStatus(`${origin}/healthz`, headers),
        await rawRequestStatus(`${origin}/`, { ...headers, ...WEBSOCKET }),
      ];
    }
    expect(answers).toEqual({
      own: [200, 101],
      "no credential": [401, 401],
      "a wrong credential": [401, 401],
      "the page's token": [401, 401],
      "a foreign Origin": [403, 403],
      "the page's Origin": [403, 403],
      "a foreign Host": [403, 403],
      "no Origin": [200, 403],
    });
    expect(await rawRequestStatus(link, {}), "the link, a second time").toBe(401);
  });

  test("a stop leaves no process, and closes its port", async () => {
    const hosts = (commands: string[]) => commands.filter((it) => it.includes("extensionHost"));
    expect(hosts(editorProcesses())).toHaveLength(1);
    expect(hosts(box.processes())).toHaveLength(executor === "box" ? 1 : 0);
    expect(await bench.client.call("ide::stop", { run_id: run.id })).toEqual({ stopped: true });
    expect(editorProcesses()).toEqual([]);
    await window.page.close();
    await expect
      .poll(() => rawRequestStatus(link, {}).catch(({ code }) => code))
      .toBe("ECONNREFUSED");
  });
});
