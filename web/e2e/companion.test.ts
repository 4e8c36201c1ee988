// The companion in the page: consent, connecting, settings, the day, the brief and deletion.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test, vi } from "vitest";
import { Client } from "../../client/src";
import { Bench } from "../../client/test/harness/bench";
import { newProfile, shows, signInLink, start, textOf, Ui } from "./browser";
import { FakeCompanion, VS_CODE } from "./fake-companion";
import { withAgent } from "./with-agent";

// Any file will do for the stand-in editor. A binary with the extension in it ignores this.
vi.stubEnv("SIDEBENCH_VSIX", fileURLToPath(import.meta.url));

const MINUTE = 60_000;
const HOUR = 3_600_000;
const UNAVAILABLE = /responded with a status of 503/;
const MARKUP = "<img src=x onerror=alert(1)>";

const statusOf = (bench: Bench) => bench.client.call("companion::status", {});
const policyOf = (bench: Bench) => bench.client.call("companion::policy", {});

async function recording(bench: Bench, ...apps: string[]): Promise<FakeCompanion> {
  await bench.client.call("companion::set-policy", { apps: [VS_CODE.bundleId, ...apps] });
  await bench.client.call("companion::capture", { state: "on" });
  return FakeCompanion.pair(bench, "editor", "mine");
}

test("recording starts by consent, and Install and connect sees an editor through", async () => {
  const { bench, page, ui } = await start({ "a.txt": "" }, { expected: UNAVAILABLE });
  const pane = page.getByRole("tabpanel");
  const dialog = page.getByRole("dialog");
  const editors = page.getByRole("region", { name: "Editors" });
  const bar = page.locator(".status-bar");
  await ui.press("Alt+m");
  await shows(page.getByRole("complementary"), "Nothing is recorded until you switch it on.");
  await ui.tabsAre();
  await ui.click("See what it would record");
  await shows(page.getByRole("region", { name: "Never recorded" }), "File text");
  await shows(pane, "may send it to their model");
  await ui.click("Not now");
  await ui.tabsAre();
  expect(await statusOf(bench)).toMatchObject({ capture: "off", decided: true });
  expect(await textOf(bar)).not.toContain("Recording");

  bench.program("code", "echo The disk is full >&2; exit 1");
  await ui.palette(">companion install");
  expect(await dialog.getByRole("checkbox").isChecked()).toBe(false);
  await dialog.getByRole("radio", { name: /^VS Code Installed/ }).check();
  await dialog.getByRole("checkbox").check();
  await shows(dialog, "and switches recording on");
  await shows(dialog, "Never recorded");
  await ui.click("Install, connect and record");
  await shows(ui.alert, "The disk is full");
  await shows(ui.alert, "sidebench companion vsix");
  expect(await statusOf(bench)).toMatchObject({ capture: "off", pairings: [] });
  expect((await policyOf(bench)).apps).toEqual([]);

  const gate = join(bench.scratch, "gate");
  bench.program("code", `until [ -e '${gate}' ]; do sleep 0.02; done`);
  await ui.click("Try again…");
  await dialog.getByRole("radio", { name: "Launch" }).check();
  await ui.click("Install, connect and record");
  await shows(editors, "Installing the extension");
  writeFileSync(gate, "");
  await shows(editors, "Waiting for the editor, until");
  await shows(bar, "Recording");
  expect(await policyOf(bench)).toMatchObject({
    apps: [VS_CODE.bundleId],
    workspaces: { mode: "selected", roots: [bench.root] },
  });
  const editor = FakeCompanion.claim(bench);
  await shows(editors, "may launch runs");
  expect(await editor.file("a.txt")).toBe(true);
  await page.getByRole("option", { name: /^a\.txt/ }).waitFor();

  await ui.palette(">companion pause");
  await shows(bar, "Recording paused");
  expect(await editor.file("a.txt")).toBe(false);
  await pane.getByRole("button", { name: "Switch off" }).click();
  await pane.getByRole("button", { name: "Switch on…" }).click();
  await pane.getByRole("radio", { name: /^All workspaces/ }).check();
  await ui.click("Switch recording on");
  await ui.tabsAre("Companion, settings");
  expect(await editor.file("b.txt", { root: "/elsewhere" })).toBe(true);

  // To the page, an expiry is a waiting pairing that goes after its time.
  await ui.click("Install and connect…");
  await dialog.getByRole("radio", { name: /^VS Code Connecting it again/ }).check();
  expect(await dialog.getByRole("radio", { name: "Launch" }).isChecked()).toBe(true);
  await dialog.getByRole("radio", { name: /^Cursor/ }).check();
  await ui.click("Connect only");
  await shows(editors, "Waiting for the editor");
  expect(existsSync(join(bench.home, "handover", "cursor.json"))).toBe(true);
  await page.clock.setFixedTime(Date.now() + 6 * MINUTE);
  await bench.client.call("companion::unpair", { name: "cursor" });
  await shows(ui.alert, "Cursor did not connect within five minutes");

  await ui.click("Unpair VS Code");
  await ui.click("Unpair");
  await shows(editors, "None is connected");
  await expect(editor.file("a.txt")).rejects.toThrow("revoked");
});

test("the settings pair by hand, edit the policy without losing an edit, and reset it", async () => {
  const expected = /status of 503|net::ERR_/;
  const { bench, page, ui } = await start({}, { expected });
  const pane = page.getByRole("tabpanel");
  const part = (name: string) => page.getByRole("region", { name, exact: true });
  async function add(field: string, text: string) {
    await pane.getByRole("textbox", { name: field }).fill(text);
    await ui.press("Enter");
  }
  const editor = await recording(bench);
  await ui.palette(">companion settings");
  await ui.click("Pair by hand…");
  await page.getByRole("radio", { name: "Browser" }).check();
  await page.getByRole("textbox", { name: "Name" }).fill("firefox");
  await ui.click("Pair");
  const token = await page.locator(".token").innerText();
  await ui.click("Done");
  await shows(part("Editors"), "firefox");
  expect(await page.content()).not.toContain(token);

  const browser = new FakeCompanion(bench, token);
  expect(await browser.page("https://docs.rs", "/serde")).toBe(false);
  await ui.click("Allow");
  await shows(part("Allowed apps"), "A paired browser");
  expect(await browser.page("https://docs.rs", "/serde")).toBe(true);
  await editor.file("a.txt", { app: { bundleId: "org.odd", name: MARKUP } });
  await shows(part("Allowed apps"), `${MARKUP} (org.odd) has reported`);

  // The first write is held back until the later edits have been made.
  let release = () => {};
  const held = new Promise<void>((resolve) => (release = resolve));
  await page.route("**/set-policy", (route) => held.then(() => route.continue()));
  await add("App id", "org.one");
  await add("App id", "org.two");
  await ui.click("Remove companion.browser");
  release();
  await expect
    .poll(async () => (await policyOf(bench)).apps)
    .toEqual([VS_CODE.bundleId, "org.one", "org.two"]);
  await add("App id", "no spaces");
  await shows(ui.alert, "is not an app's id");
  expect(await pane.getByRole("textbox", { name: "App id" }).inputValue()).toBe("no spaces");

  await part("Workspaces").getByRole("radio", { name: "Selected" }).click();
  await shows(part("Workspaces"), "No workspace is selected, so nothing is recorded");
  await editor.file("a.txt");
  await ui.click("Add this workspace");
  await part("Sites").getByRole("radio", { name: "Selected" }).click();
  await add("Site", "https://docs.rs");
  await add("Pattern", "*.sql");
  await shows(part("Never record"), "*.sql Deny");
  expect(await policyOf(bench)).toMatchObject({
    workspaces: { mode: "selected", roots: [bench.root] },
    origins: { mode: "selected", origins: ["https://docs.rs"] },
  });
  await editor.file("dump.sql");
  const counts = part("Since the daemon started");
  await shows(counts, "1 from a path that you deny");
  await shows(counts, "2 from an app that is not allowed");
  await shows(counts, "1 from a workspace that is not selected");

  // A policy as a later release might write it. Deleting empties the log into the database's file.
  await bench.client.call("episodes::delete", { all: true });
  await bench.stop();
  const database = join(bench.home, "sidebench.db");
  writeFileSync(
    database,
    readFileSync(database, "latin1").replaceAll('"apps":', '"odds":'),
    "latin1",
  );
  await bench.serve();
  await page.locator(".connection").click();
  await ui.click("Reset the policy…");
  await ui.click("Reset");
  await shows(part("Allowed apps"), "None is allowed");
  expect(await statusOf(bench)).toMatchObject({ error: null });
});

test("a day shows episodes beside runs, and each part of the history can be deleted", async () => {
  const bench = await Bench.start({ "src/parser.rs": "fn parse() {}\n" });
  // A zone in which it is about noon, so that the test's hours fall on known days.
  const offset = new Date().getUTCHours() - 12;
  const timezoneId = `Etc/GMT${offset < 0 ? "" : "+"}${offset}`;
  const page = await (await newProfile(bench, undefined, { timezoneId })).newPage();
  const ui = await new Ui(page).visit(await signInLink(bench));
  const list = page.getByRole("listbox", { name: "Episodes and runs" });
  const details = page.getByRole("region", { name: "Episode" });
  const rowsAre = (...titles: string[]) =>
    expect.poll(() => list.locator(".summary > :first-child").allTextContents()).toEqual(titles);
  const notices = page.getByRole("log", { name: "Notices" });
  async function erase(choice: RegExp, named: string, deleted: number) {
    await page.getByRole("dialog").getByRole("radio", { name: choice }).check();
    await shows(page.getByRole("dialog"), named);
    await shows(page.getByRole("dialog"), "It cannot be undone.");
    await ui.click("Delete");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await shows(notices, `Deleted ${deleted} observation`);
  }

  await ui.press("Alt+y");
  await shows(page.getByRole("tabpanel"), "No episode and no run on this day. Recording is off.");
  const editor = await recording(bench, "org.other");
  const ago = (hours: number, minutes = 0) => Date.now() - hours * HOUR + minutes * MINUTE;
  await editor.file("old.rs", { at: ago(20) });
  await editor.file(`${MARKUP}.md`, { at: ago(3) });
  for (const minutes of [5, 10, 15]) {
    await editor.file("src/parser.rs", { event: "save", at: ago(3, minutes) });
  }
  await editor.file("src/parser.rs", { event: "verify-test-failure", at: ago(3, 20) });
  await editor.file("src/parser.rs", { event: "verify-build-success", at: ago(3, 20) + 1 });
  await editor.file("far.rs", { root: "/elsewhere", at: ago(2) });
  const app = { bundleId: "org.other", name: "Other" };
  await editor.file("notes.md", { app, at: ago(1, -30) });
  await editor.file("recent.rs", { at: ago(0, -20) });
  await bench.agentToken("helper");
  const first = `parser.rs, ${MARKUP}.md`;
  await rowsAre(first, "notes.md", "recent.rs", "helper");
  const bars = await list
    .locator(".bar")
    .evaluateAll((all) => all.map((bar) => bar.getBoundingClientRect().toJSON()));
  // Twenty minutes long, and ninety before the next.
  expect(bars[0].width / (bars[1].x - bars[0].x)).toBeCloseTo(20 / 90, 1);

  await ui.press("Home");
  await shows(details, "src/parser.rs 3 saves");
  await shows(details, "Tests failed");
  await details.getByRole("link", { name: "src/parser.rs" }).click();
  await ui.textIs("fn parse() {}\n");
  await ui.press("Alt+y");
  await list.getByRole("option", { name: /^helper/ }).click();
  await ui.tabsAre("Your day", "parser.rs", "helper, run");

  await ui.press("Alt+m");
  await page.keyboard.type("Tests failed");
  const found = page.getByRole("listbox", { name: "Episodes", exact: true }).getByRole("option");
  await expect.poll(() => found.count()).toBe(1);
  await found.getByTitle("Tests failed").waitFor();
  await ui.press("ControlOrMeta+a");
  await page.keyboard.type("OLD");
  await expect.poll(() => found.allTextContents()).toEqual([expect.stringContaining("old.rs")]);
  await ui.press("ArrowDown", "Enter");
  await page.getByRole("heading", { name: "Yesterday" }).waitFor();
  await rowsAre("old.rs");
  await ui.click("Delete this day");
  await erase(/^One day/, "in every workspace", 1);
  await rowsAre();
  await shows(page.getByRole("complementary"), "No episode in this workspace matches");

  await list.focus();
  await ui.press("ArrowRight", "ArrowRight");
  await page.getByRole("radio", { name: "All", exact: true }).check();
  await rowsAre(first, "far.rs", "notes.md", "recent.rs", "helper");
  await list.getByRole("option", { name: /^far\.rs/ }).click();
  await shows(details, "/elsewhere");
  expect(await details.getByRole("link").count()).toBe(0);
  await ui.press("Delete");
  await shows(page.getByRole("alertdialog"), "in /elsewhere in this episode");
  await ui.click("Delete");
  await rowsAre(first, "notes.md", "recent.rs", "helper");

  await ui.click("Delete history");
  await erase(/^The last hour/, "in the last hour", 1);
  await rowsAre(first, "notes.md", "helper");
  await ui.click("Delete history");
  await page.getByRole("radio", { name: "One app" }).check();
  await page.getByLabel("App", { exact: true }).selectOption({ label: "Other (org.other)" });
  await erase(/^One app/, "from Other (org.other)", 1);
  await rowsAre(first, "helper");
  for (const path of ["x.rs", "y.rs"]) await editor.file(path, { root: "/elsewhere" });
  await ui.click("Delete history");
  await erase(/^This workspace$/, bench.root, 6);
  await ui.click("Delete history");
  await erase(/^Everything/, "from every app", 2);
  await rowsAre("helper");

  const second = join(bench.scratch, "second");
  bench.write("../second/a.txt", "");
  await bench.client.call("editor::workspace::open", { root: second });
  await bench.client.call("runs::attach", { root: second, name: "neighbour" });
  await list.getByRole("option", { name: /^neighbour/ }).click();
  await ui.tabsAre("neighbour, run");
  expect(new URL(page.url()).searchParams.get("root")).toBe(second);
});

test("the brief goes to an agent and stays out of storage, and a confined page only reads", async () => {
  const { bench, page, ui, pane, dialog, nextTurn, transcript } = await withAgent();
  const storage = () => page.evaluate(() => JSON.stringify([localStorage, sessionStorage]));
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await bench.api.call("trust::grant", {});
  await ui.press("Alt+a");
  await dialog.getByRole("textbox", { name: "Prompt" }).fill("My draft");
  await ui.press("Escape", "Alt+u");
  await shows(pane, "No editor activity is recorded here");

  const editor = await recording(bench);
  await editor.file("private.txt", { event: "verify-build-success", at: Date.now() - MINUTE / 6 });
  await editor.file("private.txt", { event: "save" });
  await shows(pane, "private.txt 1 save");
  await shows(pane, "Build passed");
  await shows(pane, "Files have changed since");
  const { text } = await bench.api.call("episodes::continue", {});
  await ui.click("Copy");
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe(text);

  await ui.click("Continue with an agent…");
  await dialog.getByRole("radio", { name: /^robot/ }).check();
  await dialog.getByRole("textbox", { name: "Prompt" }).press("ControlOrMeta+End");
  await page.keyboard.type(" Be brief.");
  expect(await storage()).not.toContain("private.txt");
  await ui.click("Start");
  const turn = await nextTurn();
  expect(turn.prompt).toContain(`Continue what I was doing.\n\n${text} Be brief.`);
  turn.end();
  await shows(transcript, "private.txt");
  expect(await storage()).toContain("My draft");

  const { token } = await bench.api.call("tokens::create", {
    name: "confined",
    kind: "person",
    scopes: ["read", "admin"],
  });
  const { code } = await new Client({ url: bench.url, token: () => token }).call(
    "tokens::create-code",
    {},
  );
  const guest = await new Ui(await (await newProfile(bench)).newPage()).visit(
    `${bench.url}/#code=${code}`,
  );
  await guest.palette(">companion settings");
  await shows(guest.page.getByRole("tabpanel"), "signed in to one workspace only");
  await guest.press("Alt+m");
  await guest.page.getByRole("option", { name: /^private\.txt/ }).waitFor();
  expect(await guest.page.getByRole("button", { name: /^(Pause|Install)/ }).count()).toBe(0);
  expect(await guest.alert.count()).toBe(0);
  await guest.click("Delete history");
  await expect.poll(() => guest.page.getByRole("radio", { disabled: false }).count()).toBe(1);

  await ui.palette(">companion delete");
  await ui.click("Delete");
  await shows(transcript, "Its history has been deleted.");
  expect(await page.content()).not.toContain("private.txt");
});
