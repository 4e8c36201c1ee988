// The client half in a real VS Code. Windows are slow to start, so each test goes on from the last.
import * as fs from "node:fs";
import { join } from "node:path";
import { Client, type Run } from "@sidebench/client";
import type { Locator } from "playwright-core";
import { afterEach, beforeAll, expect, test, vi } from "vitest";
import type { Bench } from "../../../client/test/harness/bench";
import { unsavedPaths } from "../../../client/test/harness/presence";
import { declareAgent, outputOf, type Turn } from "../../../client/test/harness/scripted-agent";
import { atEnd, VsCodeFixture } from "./harness/fixture";
import { textOf, type Window } from "./harness/window";

const EDITOR = "code-server";
const CART = `from decimal import Decimal


def total(prices):
    return sum(prices)


def receipt(items):
    lines = [f"{name}: {price}" for name, price in items]
    lines.append(f"Total: {total(price for _, price in items)}")
    return "\\n".join(lines)


def is_empty(items):
    return len(items) == 0
`;
const TAXED = CART.replace(
  "def total(prices):\n    return sum(prices)",
  'def total(prices, tax=Decimal("0.19")):\n    return round(sum(prices) * (1 + tax), 2)',
).replace("len(items) == 0", "not items");
const TASK = "Add tax to the total";
const playbook = (prompt: string) => `description: Tidies up\nagent: coder\nprompt: ${prompt}\n`;
const TIDY = { kind: "playbook", name: "tidy" } as const;

let fixture: VsCodeFixture;
let bench: Bench;
let window: Window;
let nextTurn: () => Promise<Turn>;
let turn: Turn;

const runs = async () => (await bench.api.call("runs::list", {})).runs;
const runOf = async (title: string) => (await runs()).find((run) => run.title === title) as Run;
const statusOf = (title: string) => expect.poll(async () => (await runOf(title))?.status);
const runRow = (title: string) => window.row("Runs", title);
const lenses = () => window.page.locator(".editor-group-container .codelens-decoration:visible");
const cartTab = () => window.page.locator('.tab[data-resource-name="cart.py"] .tab-label').first();
const showViews = () => window.command("View: Show Sidebench");
const unfold = async (row: Locator) => {
  // A row has no arrow until it has something under it, and a click is lost if the tree is redrawn.
  const state = async () => {
    const expanded = await row.getAttribute("aria-expanded");
    if (expanded === "false") await row.locator(".monaco-tl-twistie").click();
    return expanded;
  };
  await expect.poll(state, { interval: 500 }).toBe("true");
};

async function showOnly(...views: string[]) {
  for (const view of ["Runs", "Attention", "Definitions", "Schedules"]) {
    const header = window.view(view).locator(".pane-header");
    if ((await header.getAttribute("aria-expanded")) !== String(views.includes(view))) {
      await header.locator(".title").click();
    }
  }
}

async function start(prompt: string) {
  await bench.api.call("runs::launch", { agent: "coder", prompt });
  return nextTurn();
}

beforeAll(async () => {
  fixture = await VsCodeFixture.start(
    { "src/cart.py": CART, "src/prices.py": "APPLE = 1\n", "README.md": "# Shop\n" },
    { git: true },
  );
  ({ bench } = fixture);
  nextTurn = await declareAgent(bench, "coder", "Writes code", atEnd);
  fixture.server.writeSettings("User", { "git.enabled": false });
  await bench.client.call("companion::install", { editor: EDITOR, access: "launch" });
  window = await fixture.openWindow();
});
afterEach(async ({ task }) => {
  await fixture.screenshot(task.name);
  // A pointer that rests on a row opens a tooltip, which would block the next test's click.
  await window.page.mouse.move(0, 0);
  await window.clearNotifications();
});

test("a launch asks for trust, and then starts from the empty view", async () => {
  await showViews();
  await textOf(window.view("Attention")).toContain("Nothing needs you.");
  const launch = () =>
    window.view("Runs").getByRole("button", { name: "Launch an Agent", exact: true }).click();
  await launch();
  await textOf(window.dialog).toContain(bench.root);
  await window.confirm("Run “sidebench trust”");
  await expect.poll(async () => (await bench.api.call("runs::agents", {})).trusted).toBe(true);

  await launch();
  await window.pick("coder");
  await window.answer("What it should do", TASK);
  await window.pick("local");
  await window.pick("Ask first");
  await window.notifies(`coder: ${TASK}`);
  turn = await nextTurn();
  expect(turn.prompt).toContain(TASK);
});

test("the transcript is live, and the agent's words stay text", async () => {
  turn.plan({
    "Read the cart": "completed",
    "Add the tax": "in_progress",
    "Run the tests": "pending",
  });
  turn.read("src/prices.py");
  turn.say(
    "The total leaves out tax. I will add it in `total`, as a **Decimal**. <b>Done</b> soon.",
  );
  turn.write("src/cart.py", TAXED);
  const transcript = window.transcript.getByLabel("Transcript");
  await textOf(transcript).toContain("as a Decimal. <b>Done</b> soon.");
  await textOf(transcript.locator(".added")).toContain("return not items");
});

test("a request is counted, and answered from the attention view", async () => {
  const answer = turn.ask({
    title: "Run the tests",
    kind: "execute",
    rawInput: { command: "pytest -q" },
  });
  await textOf(window.counts).toBe("1 waiting 1 needs you");
  await textOf(window.transcript.getByLabel("Permission")).toContain("pytest -q");
  await fixture.screenshot("asking");
  await window.act(window.row("Attention", "Run the tests"), "Answer…");
  await textOf(window.dialog).toMatch(/coder: Add tax.*Invocation 1 of 1.*pytest -q/);
  await fixture.screenshot("answering");
  await window.confirm("Allow");
  expect(await answer).toBe("yes");
  turn.tool({ title: "pytest -q", kind: "execute" })({ content: outputOf("3 passed") });
  await textOf(window.counts).toBe("1 running");
});

test("a run's edit brings a badge, a CodeLens and marks, which follow unsaved typing", async () => {
  await window.command("View: Show Explorer");
  await window.open(bench.path("src/cart.py"));
  const file = (name: string) => window.page.locator(`.explorer-item[aria-label*="${name}"]`);
  await expect
    .poll(() => file("cart.py").getAttribute("aria-label"))
    .toContain(`Changed by coder: ${TASK}`);
  await expect.poll(() => file("prices.py").getAttribute("aria-label")).toContain("Read by coder");
  await textOf(lenses()).toMatch(/^(coder: Add tax to the total · [^|]+\| Diff ?){2}$/);
  expect(await lenses().getByRole("button").first().getAttribute("title")).toMatch(
    /^(Traced|Credited by|Made through)/,
  );
  const marks = () =>
    window.page.locator('.view-overlays [class*="TextEditorDecorationType"]').count();
  await expect.poll(marks).toBe(3);
  await fixture.screenshot("marks");

  await window.page.keyboard.press("ControlOrMeta+End");
  await window.page.keyboard.press("Backspace");
  await window.page.keyboard.type("  # mine");
  await expect.poll(marks).toBe(2);
  await expect.poll(() => lenses().count()).toBe(1);
  await expect.poll(() => unsavedPaths(bench.api)).toEqual(["src/cart.py"]);
  await window.command("File: Revert File");
  await expect.poll(() => unsavedPaths(bench.api)).toEqual([]);
  await expect.poll(() => lenses().count()).toBe(2);
});

test("a save is credited to the person", async () => {
  await window.open(bench.path("README.md"));
  await window.appendAndSave("Mine");
  await expect
    .poll(
      async () =>
        (await bench.api.call("journal::log", { path: "README.md" })).changes[0]?.author.kind,
    )
    .toBe("person");
});

test("an open editor shows what the daemon writes to its file", async () => {
  await bench.api.call("editor::edit", {
    path: "README.md",
    edits: [{ old: "Shop", new: "Market" }],
  });
  await textOf(window.page.locator(".editor-group-container .view-lines")).toContain("Market");
});

test("a request that would take others' work names it, and has Deny as its default", async () => {
  const command = "git reset --hard";
  const answer = turn.ask({ title: command, kind: "execute", rawInput: { command } });
  await showViews();
  const item = window.row("Attention", "uncommitted work");
  await item.click();
  const request = window.transcript.getByLabel("Permission");
  await textOf(request).toMatch(/in 1 file\. README\.md by You Deny… Allow anyway…$/);
  await unfold(item);
  await textOf(window.row("Attention", "README.md")).toContain("by You");
  await fixture.screenshot("endangered");
  await request.getByRole("button", { name: "Allow anyway…" }).click();
  await textOf(window.dialog).toContain("in 1 file. README.md, by You");
  await textOf(window.dialog.locator(":focus")).toBe("Deny");
  await fixture.screenshot("endangered-answering");
  await window.confirm("Deny");
  expect(await answer).toBe("no");
});

test("the CodeLens leads to the run, and to its diff in the diff editor", async () => {
  await window.open(bench.path("src/cart.py"));
  await lenses().getByRole("button", { name: TASK }).first().click();
  await textOf(window.transcript.getByRole("status")).toBe("running");
  await window.open(bench.path("src/cart.py"));
  await lenses().getByRole("button", { name: "Diff" }).first().click();
  const diff = window.page.locator(".monaco-diff-editor");
  await textOf(diff.locator(".editor.modified .view-lines")).toContain("return not items");
  await textOf(window.page.locator(".tab.active")).toContain("cart.py (coder)");
});

test("cancel names the run and its invocation, and is confirmed by its state", async () => {
  await window.act(runRow(TASK), "Cancel…");
  await textOf(window.dialog).toMatch(
    /Cancel the run coder: Add tax to the total \(started .*Invocation 1 of 1, running/,
  );
  await window.confirm("End the Run");
  await window.notifies(`Cancelled coder: ${TASK}`);
  expect((await runOf(TASK)).status).toBe("cancelled");
  await textOf(window.counts).toBe("0 running");
});

test("a hunk is undone from the tree and from the diff, and a run is undone and redone", async () => {
  await unfold(runRow(TASK));
  await unfold(runRow("cart.py"));
  await window.act(runRow("Line 15"), "Undo the Hunk…");
  await textOf(window.dialog).toContain("src/cart.py, line 15 (+1 −1) return not items");
  await fixture.screenshot("undoing");
  await window.confirm("Undo");
  await window.notifies("Undone in src/cart.py.");
  expect(bench.read("src/cart.py")).toBe(TAXED.replace("not items", "len(items) == 0"));
  await textOf(runRow("Line 15")).toContain("undone");

  await runRow("Lines 4–5").click();
  await window.page.locator(".editor.modified .view-line").getByText("round").click();
  await window.page.getByRole("button", { name: "Undo the Hunk at the Cursor…" }).click();
  await textOf(window.dialog).toContain("lines 4–5");
  await window.confirm("Cancel");

  await window.clearNotifications();
  await window.menu(runRow(TASK), "Undo the Run…");
  await window.confirm("Undo");
  await expect.poll(() => bench.read("src/cart.py")).toBe(CART);
  await expect.poll(() => cartTab().getAttribute("aria-label")).not.toContain("Changed by");
  await window.followOffer("Undone in", "Redo");
  await window.confirm("Redo");
  await expect.poll(() => bench.read("src/cart.py")).toContain("tax");
  await expect.poll(() => cartTab().getAttribute("aria-label")).toContain("Changed by coder");
  expect(bench.read("README.md")).toContain("Mine");
});

test("an undo that cannot be whole asks, and previews the choice", async () => {
  const edit = (old: string, text: string) =>
    bench.api.call("editor::edit", { path: "src/cart.py", edits: [{ old, new: text }] });
  await edit("0.19", "0.07");
  await window.act(runRow("changed since"), "Undo the Hunk…");
  await textOf(window.dialog).toContain("Nothing changes until you choose.");
  await fixture.screenshot("held-back");
  await window.dialog.getByRole("button", { name: "Undo All of It…" }).click();
  await textOf(window.dialog).toContain("1 file will change.");
  await window.confirm("Cancel");
  expect(bench.read("src/cart.py")).toContain("0.07");
  await edit("0.07", "0.19");
});

test("selecting another run while the prompt is open does not change which one is resumed", async () => {
  (await start("Write the docs")).end();
  await statusOf("Write the docs").toBe("completed");
  await window.act(runRow(TASK), "Resume…");
  const title = window.page.locator(".quick-input-title");
  await textOf(title).toMatch(/coder: Add tax to the total .*Invocation 1 of 1, cancelled/);
  await runRow("Write the docs").click();
  await expect.poll(() => runRow("Write the docs").getAttribute("aria-selected")).toBe("true");
  await fixture.screenshot("resuming");
  await window.answer("The next prompt", "Round half up");
  await window.notifies(`Resumed coder: ${TASK}`);
  turn = await nextTurn();
  expect((await runOf(TASK)).invocations.at(-1)?.prompt).toBe("Round half up");
  expect((await runOf("Write the docs")).invocations).toHaveLength(1);
});

test("a failure is given a disposition, and that is undone", async () => {
  turn.crash("Out of credit");
  const item = async () => (await bench.api.call("attention::list", { all: true })).items[0];
  await textOf(window.counts).toBe("1 needs you");
  await window.act(window.row("Attention", "Failed"), "Resolve…");
  await window.answer("Add a note", "Topped up");
  await window.notifies("Resolved: ");
  expect(await item()).toMatchObject({ state: "resolved", note: "Topped up" });
  await textOf(window.counts).toBe("0 running");

  await unfold(window.row("Attention", "Put aside"));
  await window.act(window.row("Attention", "Topped up"), "Reopen…");
  await window.confirm("Reopen");
  await textOf(window.counts).toBe("1 needs you");
  expect(await item()).toMatchObject({ state: "open" });
});

test("a queued prompt that was not sent is shown, and sent again", async () => {
  const { id: run_id } = await runOf("Write the docs");
  const { invocation_id } = await bench.client.call("runs::resume", { run_id, prompt: "Go on" });
  await nextTurn();
  await bench.client.call("runs::resume", { run_id, prompt: "Add an index" });
  await bench.client.call("runs::cancel", { run_id, invocation_id });
  await runRow("Write the docs").click();
  await textOf(window.transcript.getByLabel("Transcript")).toMatch(/not sent\s*Add an index/);
  await fixture.screenshot("unsent");
  await window.transcript.getByRole("button", { name: "Send again" }).click();
  await window.confirm("Send");
  const again = await nextTurn();
  expect(again.prompt).toContain("Add an index");
  again.end();
  await statusOf("Write the docs").toBe("completed");
});

test("a clash opens as a diff, its repair is reversed, and dropped lines are restored", async () => {
  const save = (content: string) => bench.api.call("editor::save", { path: "list.txt", content });
  const disk = () => expect.poll(() => bench.read("list.txt"));
  await save("one\ntwo\nthree\nfour\n");
  turn = await start("Sort the list");
  turn.read("list.txt");
  await runRow("Sort the list").click();
  await textOf(window.transcript.getByLabel("Transcript")).toContain("Read list.txt");
  await save("one\ntwo\nmine\nfour\n");
  turn.write("list.txt", "ONE\ntwo\ntheirs\nfour\n");
  await disk().toBe("ONE\ntwo\nmine\nfour\n");
  turn.write("src/prices.py", "APPLE = 2\n");
  turn.end();
  await statusOf("Sort the list").toBe("completed");

  await window.row("Attention", "Conflict").click();
  await textOf(window.page.locator(".monaco-diff-editor")).toMatch(/mine.*theirs/);
  await runRow("Sort the list").click();
  await window.transcript.getByRole("button", { name: "Reverse…" }).click();
  await fixture.screenshot("repair");
  await window.confirm("Undo");
  await disk().toBe("ONE\ntwo\ntheirs\nfour\n");
  await window.transcript.getByRole("button", { name: "Diff 2 files" }).click();
  await textOf(window.page.locator(".multiDiffEditor")).toMatch(
    /list\.txt.*ONE.*prices\.py.*APPLE = 2/,
  );
  await fixture.screenshot("changes");

  await save("ONE\ntwo\ntheirs\nfour\nfive\n");
  bench.write("list.txt", "zero\nONE\ntwo\ntheirs\nfour\n");
  await window.act(window.row("Attention", "Dropped lines"), "Restore the Dropped Lines…");
  await window.confirm("Restore");
  await disk().toBe("zero\nONE\ntwo\ntheirs\nfour\nfive\n");
  for (const { id, kind } of (await bench.api.call("attention::list", {})).items) {
    if (kind === "conflict") {
      await bench.client.call("attention::set", { item_id: id, state: "resolved" });
    }
  }
});

test("destroyed files are listed, restored in one step, and destroyed again by an undo", async () => {
  bench.write(".env", "KEY=1\n");
  bench.write("notes.md", "Call Ada\n");
  await bench.api.call("journal::log", {});
  await bench.exec("cleaner", "echo KEY= > .env; rm notes.md");
  const item = window.row("Attention", "Destroyed files");
  await unfold(item);
  await textOf(window.view("Attention")).toMatch(/\.env ?6 bytes kept.*notes\.md/);
  await window.act(item, "Restore the Destroyed Files…");
  await textOf(window.dialog).toContain(".env comes back from its kept copy (6 bytes)");
  await fixture.screenshot("destroyed");
  await window.confirm("Restore");
  await window.notifies("Restored in 2 files.");
  expect([bench.read(".env"), bench.read("notes.md")]).toEqual(["KEY=1\n", "Call Ada\n"]);

  await window.followOffer("Restored in 2 files.", "Undo");
  await window.confirm("Undo");
  await item.waitFor();
  await window.followOffer("Undone in 2 files.", "Redo");
  await window.confirm("Redo");
  await item.waitFor({ state: "detached" });
});

test("a run in a worktree is reviewed there, applied around a conflict, and undone", async () => {
  const task = "Try pears";
  const pricesTab = window.page.locator('.tab[data-resource-name="prices.py"] .tab-label').first();
  await window.open(bench.path("src/prices.py"));
  await window.act(window.view("Runs"), "Launch an Agent or Playbook…");
  await window.pick("coder");
  await window.answer("What it should do", task);
  await window.page.locator(".quick-input-list").getByText("In a copy").waitFor();
  await fixture.screenshot("executor");
  await window.pick("worktree");
  await window.pick("Allow edits");
  turn = await nextTurn();
  const worktree = (await runOf(task)).work_root ?? "";
  turn.write(join(worktree, "src/prices.py"), "APPLE = 2\nPEAR = 3\n");
  await unfold(runRow(task));
  await textOf(window.view("Runs")).toMatch(/prices\.py\D*\+1/);
  turn.write(join(worktree, "README.md"), "# Orchard\nMine");
  await runRow("README.md").waitFor();
  turn.end();
  await textOf(runRow(task)).toContain("finished · worktree, to apply");
  await runRow("prices.py").click();
  await textOf(window.page.locator(".editor.modified .view-lines")).toContain("PEAR = 3");
  await window.open(bench.path("src/prices.py"));
  expect(await pricesTab.getAttribute("aria-label")).not.toContain(task);

  const retitle = (old: string, title: string) =>
    bench.api.call("editor::edit", { path: "README.md", edits: [{ old, new: title }] });
  await retitle("Market", "Stall");
  await window.act(runRow(task), "Apply to the Workspace…");
  await textOf(window.dialog).toMatch(
    /coder: Try pears.*README\.md: .* the same lines.*prices\.py \(\+1\)/,
  );
  await fixture.screenshot("conflict");
  await window.confirm("Cancel");
  await window.menu(runRow("README.md"), "Compare with the Workspace");
  await textOf(window.page.locator(".monaco-diff-editor:visible")).toMatch(/Stall.*Orchard/);
  await fixture.screenshot("comparing");
  await retitle("Stall", "Market");
  await runRow(task).click();
  await window.transcript.getByRole("button", { name: "Apply…" }).click();
  await textOf(window.dialog).toContain("2 files will change in the workspace.");
  await fixture.screenshot("applying");
  await window.confirm("Apply");
  await window.notifies("Applied 2 files to the workspace.");
  expect(bench.read("src/prices.py")).toContain("PEAR");
  await textOf(runRow(task)).toContain("worktree, applied");
  await expect.poll(() => pricesTab.getAttribute("aria-label")).toContain(task);

  await window.followOffer("Applied 2 files", "Undo");
  await textOf(window.dialog).toContain("In the workspace");
  await window.confirm("Undo");
  await expect.poll(() => bench.read("src/prices.py")).toBe("APPLE = 2\n");
  await textOf(runRow(task)).toContain("worktree, to apply");
});

test("touching changes are shown joined, and a write outside the worktree is taken back", async () => {
  const task = "Try pears";
  const { id: run_id, work_root } = await runOf(task);
  await bench.client.call("runs::resume", { run_id, prompt: "Go on" });
  turn = await nextTurn();
  turn.write("strayed.txt", "Not in the copy\n");
  turn.end();
  await statusOf(task).toBe("completed");
  await window.act(window.row("Attention", "left its worktree"), "Take Back What It Wrote Here…");
  await fixture.screenshot("strayed");
  await window.confirm("Restore");
  await expect.poll(() => bench.read("strayed.txt")).toBeNull();

  await bench.client.call("editor::create", {
    root: work_root,
    path: "own.txt",
    content: "Mine\n",
  });
  await textOf(runRow("own.txt")).toContain("by You");
  await bench.api.call("editor::save", { path: "src/prices.py", content: "APPLE = 5\n" });
  await window.act(runRow(task), "Apply to the Workspace…");
  await textOf(window.dialog).toMatch(/with both changes: APPLE = 5 \+ PEAR = 3/);
  await fixture.screenshot("touching");
  await window.confirm("Keep Both…");
  await textOf(window.dialog).toContain("The file gets both changes.");
  await fixture.screenshot("joined");
  await window.confirm("Apply");
  await expect.poll(() => bench.read("src/prices.py")).toBe("APPLE = 5\nPEAR = 3\n");
  await textOf(runRow(task)).toContain("worktree, applied");
});

test("a definition is checked as it is typed, saved as a version, and rolled back", async () => {
  await bench.client.call("definitions::save", { ...TIDY, content: playbook("Tidy up") });
  const current = () => expect.poll(() => bench.client.call("definitions::get", TIDY));
  await showOnly("Definitions");
  await unfold(window.row("Definitions", "Playbooks"));
  await window.row("Definitions", "tidy").click();
  await textOf(lenses()).toBe("Version 1");
  await window.page.locator(".view-line").getByText("Tidy up").click();
  await window.page.keyboard.press("ControlOrMeta+End");
  await window.page.keyboard.type("timeout: 5");
  await window.page.locator(".squiggly-error").waitFor();
  await window.page.keyboard.press("ControlOrMeta+s");
  await window.notifies("unknown field");
  await textOf(lenses()).toContain("Draft from version 1, not in effect");
  await fixture.screenshot("definition");

  await window.page.keyboard.press("Shift+Home");
  await window.page.keyboard.type("# Gently");
  await window.page.locator(".squiggly-error").waitFor({ state: "detached" });
  await window.page.keyboard.press("ControlOrMeta+s");
  await window.answer("Say what changed", "Be gentle");
  await current().toMatchObject({ version: 2, content: `${playbook("Tidy up")}# Gently` });
  await textOf(lenses()).toBe("Version 2");

  await unfold(window.row("Definitions", "tidy"));
  await textOf(window.row("Definitions", "Version 2")).toContain("Be gentle");
  await window.act(window.row("Definitions", "Version 1"), "Roll Back to This Version…");
  await textOf(window.dialog).toContain("playbook tidy (home), now at version 2");
  await window.confirm("Roll Back");
  await window.notifies("is now at version 3");
  await current().toMatchObject({ version: 3, content: playbook("Tidy up") });
  await textOf(lenses()).toBe("Version 3");
  await textOf(window.page.locator(".editor-group-container .view-lines")).not.toContain("Gently");
});

test("a playbook is scheduled, and fired now", async () => {
  await window.menu(window.row("Definitions", "tidy"), "Schedule…");
  await window.pick("local");
  await window.pick("Allow edits");
  await window.pick("By a cron expression");
  await window.page.locator(".quick-input-box input").fill("0 3 * * *");
  await window.answer("Next: ", "0 3 * * *");
  await window.answer("Name the schedule", "Nightly");
  await showOnly("Definitions", "Schedules");
  await textOf(window.row("Schedules", "Nightly")).toContain("Daily at 03:00");
  await window.act(window.row("Schedules", "Nightly"), "Run Now…");
  await window.confirm("Run Now");
  turn = await nextTurn();
  expect(turn.prompt).toContain("Tidy up");
});

test("a new definition is a draft that auto-save and a reload keep, until it is saved", async () => {
  await window.command("File: Toggle Auto Save");
  await window.act(window.view("Definitions"), "New Definition…");
  await window.pick("Skill");
  await window.pick("workspace");
  await window.answer("The skill's name", "house-style");
  await window.page.locator(".view-line").getByText("steps").click();
  await window.page.keyboard.press("ControlOrMeta+End");
  await window.page.keyboard.type("Be brief.");
  await expect.poll(() => fixture.server.drafts().join()).toContain("Be brief.");
  expect(await window.page.locator(".quick-input-widget").isVisible()).toBe(false);

  await Promise.all([window.page.waitForEvent("load"), window.command("Developer: Reload Window")]);
  await window.untilAsked(() =>
    lenses().getByRole("button", { name: "Save as a version" }).click(),
  );
  const file = ".sidebench/skills/house-style/SKILL.md";
  expect(bench.read(file)).toBeNull();
  await window.answer("Say what changed", "");
  await expect.poll(() => bench.read(file)).toMatch(/The steps to follow\.\nBe brief\.$/);
  await window.page.getByRole("tab", { name: "Sort the list" }).click();
  await textOf(window.transcript.getByLabel("Transcript")).toContain("Repaired.");
});

test("the tree holds this workspace's runs, and those of others on request", async () => {
  await showOnly("Runs", "Attention");
  const root = join(bench.scratch, "elsewhere");
  fs.mkdirSync(root);
  await bench.client.call("editor::workspace::open", { root });
  await bench.client.call("runs::attach", { root, name: "[stranger](command:x) $(bug)" });
  turn.end();
  await textOf(runRow("tidy")).toContain("finished");
  expect(await runRow("stranger").count()).toBe(0);
  await window.act(window.view("Runs"), "Show All Workspaces");
  await textOf(runRow("stranger")).toMatch(/\(command:x\) \$.\(bug\).*elsewhere/);
  await window.act(window.view("Runs"), "Show This Workspace Only");
  await runRow("stranger").waitFor({ state: "detached" });
});

test("it says that it reconnects, then that the daemon is down, and recovers by itself", async () => {
  await runRow("Write the docs").click();
  await textOf(window.transcript.getByRole("status")).toBe("finished");
  await bench.stop();
  await textOf(window.counts).toBe("Sidebench: reconnecting");
  await textOf(window.view("Runs")).toContain("Reconnecting to the daemon…");
  await textOf(window.view("Runs")).toContain("The Sidebench daemon is down");
  expect(await window.page.locator(".part.sidebar .monaco-list-row:visible").count()).toBe(0);
  await textOf(window.transcript.getByRole("alert")).toContain("The daemon is down");
  expect(await cartTab().getAttribute("aria-label")).not.toContain("Changed by");
  await window.statusIs("daemon down");
  await fixture.screenshot("down");

  await bench.serve();
  await bench.client.call("runs::resume", {
    run_id: (await runOf("Write the docs")).id,
    prompt: "Go on",
  });
  turn = await nextTurn();
  turn.say("Back again");
  await textOf(runRow("Write the docs")).toContain("running");
  await textOf(window.counts).toBe("1 running 1 needs you");
  await textOf(window.statusItem).not.toContain("down");
  await textOf(window.transcript.getByLabel("Transcript")).toMatch(
    /Write the docs.*Go on.*Back again/,
  );
});

/** Every action of the views and the palette that asks first, which each mutation does. */
async function mutationsOffered(): Promise<string[]> {
  const labels: (string | null)[] = [];
  const rows = { Runs: TASK, Attention: "Failed", Definitions: /^Version 1/, Schedules: "Nightly" };
  for (const [view, row] of Object.entries(rows)) {
    await showOnly(view);
    if (view === "Definitions") {
      for (const parent of ["Playbooks", "tidy"]) await unfold(window.row(view, parent));
    }
    await window.row(view, row).waitFor();
    const actions = window.view(view).locator(".action-label");
    labels.push(...(await actions.evaluateAll((all) => all.map((each) => each.ariaLabel))));
  }
  await window.page.keyboard.press("F1");
  await window.page.locator(".quick-input-box input").fill(">Sidebench: ");
  const palette = window.page.locator(".quick-input-list .label-name");
  await textOf(palette).toContain("Show Output");
  labels.push(...(await palette.allInnerTexts()).map((label) => label.replace("Sidebench: ", "")));
  await window.page.keyboard.press("Escape");
  return [...new Set(labels.flatMap((label) => (label?.endsWith("…") ? label : [])))].sort();
}

test("a steer pairing offers to steer, and nothing that needs launch", async () => {
  const steering = ["Cancel…", "Resolve…", "Resume…"];
  const launching = [
    "Create a Schedule…",
    "Launch an Agent or Playbook…",
    "Launch…",
    "New Definition…",
    "Roll Back to This Version…",
    "Run Now…",
  ];
  expect(await mutationsOffered()).toEqual([...steering, ...launching].sort());
  await bench.client.call("companion::connect", { editor: EDITOR, access: "steer" });
  await expect.poll(mutationsOffered).toEqual(steering);
});

test("a read-only pairing offers no mutation, and the daemon refuses each", async () => {
  await bench.client.call("companion::connect", { editor: EDITOR, access: "read" });
  const folder = join(bench.home, "handover");
  const held = () =>
    fs.readdirSync(folder).map((name) => JSON.parse(fs.readFileSync(join(folder, name), "utf8")));
  // The extension may rename the file between the listing and the reading.
  const handOvers = await vi.waitFor(held, 10_000);
  const { token } = handOvers.find(({ client }) => client.scopes.join() === "read").client;

  await expect.poll(() => window.transcript.getByRole("button", { name: /…$/ }).count()).toBe(0);
  await expect.poll(mutationsOffered).toEqual([]);
  await showOnly("Runs");
  expect(await window.menu(runRow("Write the docs"))).toEqual(["Show Transcript"]);
  expect(await window.menu(runRow(TASK))).toEqual(["Show Transcript", "Show Changes"]);

  const reader = new Client({ url: bench.url, token: () => token });
  const run_id = (await runOf("Write the docs")).id;
  const item_id = (await bench.api.call("attention::list", {})).items[0].id;
  const attempts = [
    reader.call("runs::cancel", { run_id }),
    reader.call("runs::resume", { run_id, prompt: "x" }),
    reader.call("runs::apply", { run_id }),
    reader.call("attention::set", { item_id, state: "resolved" }),
    reader.call("attention::undo", { item_id }),
    reader.call("runs::launch", { root: bench.root, agent: "coder", prompt: "x" }),
    reader.call("definitions::rollback", { ...TIDY, version: 2 }),
  ];
  const codes = await Promise.all(attempts.map((attempt) => attempt.catch(({ code }) => code)));
  expect(codes).toEqual(Array(attempts.length).fill("forbidden"));
  await statusOf("Write the docs").toBe("running");
});
