// Runs in a worktree, in the page: launch, apply, discard, and the editors that open them.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { DAEMON_DOWN, shows, signInLink } from "./browser";
import { TEXT, withAgent } from "./with-agent";

const STAND_IN = fileURLToPath(new URL("code-server-stand-in.js", import.meta.url));
const OTHER_ORIGINS = /^http:\/\/(127\.0\.0\.1|localhost):\d+\//;

async function withWorktrees(expected?: RegExp) {
  const world = await withAgent(undefined, expected);
  const { bench, page } = world;
  const log = join(bench.scratch, "editor.log");
  const worktreeOfNewest = async () =>
    (await bench.api.call("runs::list", {})).runs[0]?.work_root ?? "";
  return {
    ...world,
    worktreeOfNewest,
    bar: page.getByRole("region", { name: "Worktree" }),
    notices: page.getByRole("log", { name: "Notices" }),
    menuItem: (name: string) => page.getByRole("menuitem", { name }),
    frame: page.getByTitle("Embedded VS Code", { exact: true }),
    editorRequests: () => readFileSync(log, "utf8"),

    async configure(settings: string) {
      const code_server = join(bench.bin, "stand-in");
      bench.write("../home/.sidebench/config.toml", `code_server = "${code_server}"\n${settings}`);
      await expect
        .poll(async () => (await bench.client.call("daemon::status", {})).settings.code_server)
        .toBe(code_server);
    },
    installEditor: () =>
      bench.program("stand-in", `exec "${process.execPath}" "${STAND_IN}" "${log}" "$@"`),

    /** Shows a run that has written these files in a worktree, and ended. */
    async finished(files: Record<string, string>) {
      const { run_id, turn } = await world.launch("Isolated", "worktree");
      const worktree = await worktreeOfNewest();
      for (const [path, text] of Object.entries(files)) turn.write(join(worktree, path), text);
      turn.end();
      await world.statusIs("finished");
      return { run_id, worktree };
    },
  };
}

test("a run launched in a worktree is reviewed there, then applied, and the apply is undone", async () => {
  const { bench, page, ui, dialog, pane, bar, nextTurn, diskIs, configure, worktreeOfNewest } =
    await withWorktrees();
  await configure("");
  await bench.api.call("trust::grant", {});
  await ui.press("Alt+a");
  await page.keyboard.type("Shout");
  await dialog.getByRole("radio", { name: /^robot/ }).check();
  await dialog.getByRole("combobox", { name: "Run in" }).selectOption("worktree");
  await ui.click("Check");
  await shows(dialog.getByRole("status", { name: "Check" }), "for the embedded VS Code");
  await ui.click("Start");
  const turn = await nextTurn();
  await ui.click("Review");
  await shows(pane, "changed nothing yet");
  turn.write(join(await worktreeOfNewest(), "a.txt"), "ONE\ntwo\nthree\nFOUR\n");
  await shows(pane, "2 hunks to review");
  await ui.press("Alt+j");
  await shows(dialog, "1 file will change");
  expect(await dialog.getByRole("button", { name: "Apply" }).isDisabled()).toBe(true);
  await ui.press("Escape");
  turn.end();
  await shows(bar, "1 file to apply");

  await page.getByRole("group", { name: "Review", exact: true }).focus();
  await ui.press("u");
  await shows(pane, "1 undone");
  await ui.press("Enter");
  await ui.textIs("one\ntwo\nthree\nFOUR\n");
  await ui.tabsAre("Shout, run", "Shout, review", "a.txt, worktree");
  expect(bench.read("a.txt")).toBe(TEXT);

  bench.write("a.txt", `zero\n${TEXT}`);
  await ui.palette(">apply this run");
  await shows(dialog, "merged with the workspace's changes");
  await ui.click("Apply");
  await diskIs("zero\none\ntwo\nthree\nFOUR\n");
  await page.getByRole("tab", { name: "Shout, review" }).click();
  await shows(bar, "Nothing is left to apply");
  await ui.press("Alt+l");
  await shows(page.getByRole("option", { name: "Shout" }), "applied");
  await page.getByRole("log").getByRole("button", { name: "Undo" }).click();
  await dialog.getByRole("button", { name: "Undo", disabled: false }).click();
  await diskIs(`zero\n${TEXT}`);
  await shows(bar, "1 file to apply");
  await shows(page.getByRole("option", { name: "Shout" }), "to apply");
});

test("an undo in the worktree also takes out what was applied, and a redo brings both back", async () => {
  const { bench, page, ui, dialog, notices, diskIs, finished } = await withWorktrees();
  const { run_id, worktree } = await finished({ "a.txt": "ONE\n", "b.txt": "new\n" });
  await bench.api.call("runs::apply", { run_id, paths: ["a.txt"] });
  await page.getByRole("button", { name: /^Review/ }).click();
  await page.getByRole("button", { name: "Undo the run…" }).click();
  await shows(dialog.getByRole("region", { name: "a.txt in the workspace" }), "ONE");
  await dialog.getByRole("button", { name: "Undo" }).click();
  await shows(notices, "Undone in 2 files, in the worktree and the workspace.");
  await diskIs(TEXT);
  await ui.click("Redo");
  await diskIs("ONE\n");
  await expect.poll(() => existsSync(join(worktree, "b.txt"))).toBe(true);
});

test("a conflict shows both sides and is left out, and discarding it takes a second answer", async () => {
  const { bench, page, ui, dialog, pane, bar, diskIs, finished } = await withWorktrees();
  const { worktree } = await finished({ "a.txt": "one\nrobot\nthree\nFOUR\n", "b.txt": "new\n" });
  const mine = "one\nmine\nthree\nfour\n";
  bench.write("a.txt", mine);
  await shows(bar, "2 files to apply");
  await ui.click("Apply…");
  await shows(dialog, "changed the same lines");
  const sides = dialog.getByRole("group", { name: "Clash" }).locator("pre");
  await expect.poll(() => sides.allTextContents()).toEqual(["mine\n", "robot\n", "two\n"]);
  await ui.click("Apply 1 of 2 files");
  await diskIs("new\n", "b.txt");
  await shows(bar, "1 file to apply");

  // The run's id still means its worktree, and this undo must not.
  await ui.click("Undo");
  await dialog.getByRole("button", { name: "Undo", disabled: false }).click();
  await expect.poll(() => bench.read("b.txt")).toBe(null);
  expect(existsSync(join(worktree, "b.txt"))).toBe(true);

  const question = page.getByRole("alertdialog");
  await ui.click("Discard…");
  await ui.click("Discard");
  await shows(question.getByRole("alert"), "have not been applied: a.txt; b.txt");
  expect(await question.getByRole("button", { name: "Discard anyway" }).isDisabled()).toBe(true);
  expect(existsSync(worktree)).toBe(true);
  await question.getByRole("checkbox").check();
  await ui.click("Discard anyway");
  await shows(pane, "takes no more prompts");
  await expect.poll(() => existsSync(worktree)).toBe(false);
  expect(bench.read("a.txt")).toBe(mine);
});

test("the embedded editor says how to install it, opens at a line, keeps unsaved text, and stops", async () => {
  const world = await withWorktrees(new RegExp(`${OTHER_ORIGINS.source}|${DAEMON_DOWN.source}`));
  const { bench, page, ui, pane, frame, menuItem } = world;
  await world.configure("");
  const { run_id, worktree } = await world.finished({ "a.txt": "one\ntwo\nTHREE\nfour\n" });
  await ui.visit((await signInLink(bench)).replace("127.0.0.1", "localhost"));
  await ui.palette("#Isolated");
  await shows(pane, "1 hunk to review");
  await ui.press("Enter");
  await ui.click("Open in…");
  await menuItem("Embedded VS Code").click();
  await shows(ui.alert, "code-server.dev/install.sh");
  world.installEditor();
  await ui.click("Try again");
  const inside = frame.contentFrame();
  await shows(inside.locator("p"), `${worktree}/a.txt:3`);

  await inside.getByRole("textbox").click();
  await page.keyboard.type("typed");
  await page.getByRole("tab", { name: "Isolated, review" }).click();
  expect(await frame.isVisible()).toBe(false);
  await ui.press("Alt+o");
  await frame.waitFor();
  const close = page.getByRole("tab", { name: "Isolated, VS Code" }).getByTitle("Close");
  for (const leave of [close, page.getByRole("button", { name: "Reload" })]) {
    const refused = page.waitForEvent("dialog").then((question) => question.dismiss());
    await Promise.all([refused, leave.click({ noWaitAfter: true })]);
  }
  expect(await inside.getByRole("textbox").inputValue()).toBe("typed");

  const [popup] = await Promise.all([
    page.context().waitForEvent("page"),
    ui.click("Open in a browser tab"),
  ]);
  await shows(popup.locator("p"), `folder=${worktree}`);
  expect(await popup.evaluate(() => [window.opener, localStorage.length])).toEqual([null, 0]);
  const token = await page.evaluate(() => localStorage.getItem("sidebench:token") ?? "");
  expect(token).toMatch(/\w{20}/);
  expect(world.editorRequests()).not.toContain(token.replaceAll('"', ""));

  await bench.api.call("ide::stop", { run_id });
  await shows(ui.alert, "has stopped");
  expect(await inside.getByRole("textbox").inputValue()).toBe("typed");
  await inside.getByRole("textbox").clear();
  await ui.click("Start it again");
  await expect.poll(() => inside.locator("p").textContent()).toBe(`/?folder=${worktree}`);
  await ui.reload();
  await shows(inside.locator("p"), `folder=${worktree}`);
  await ui.click("Stop VS Code");
  await ui.click("Stop");
  await frame.waitFor({ state: "detached" });
  await shows(page.locator(":focus"), "Start it again");
  await ui.reload();
  await shows(ui.alert, "has stopped");
  await page.route("**/ide/open", (route) => route.abort());
  await ui.click("Start it again");
  await shows(ui.alert, "was interrupted, and is back now");
});

test("switching to a run without the capability hides the embedded editor and leaves the saved default as it was", async () => {
  const world = await withWorktrees(OTHER_ORIGINS);
  const { bench, page, ui, frame, notices, menuItem } = world;
  world.installEditor();
  bench.program("own", `echo "$1" > "${bench.path("../opened")}"`);
  await world.configure(`[editors.mine]\nname = "Mine"\ncommand = ["own", "{root}"]\n`);
  const saved = async () => (await bench.api.call("ide::list", {})).preferred;
  await bench.api.call("runs::attach", { name: "visitor" });
  await world.finished({});
  await ui.click("Open in…");
  await menuItem("Choose the default…").click();
  await page.getByRole("menu", { name: "Default editor" }).getByText("Embedded VS Code").click();
  await expect.poll(saved).toBe("internal_vscode");
  await ui.click("Open in Embedded VS Code");
  await frame.waitFor();

  await page.getByRole("option", { name: "visitor" }).click();
  await shows(page.getByRole("tabpanel"), "started elsewhere");
  expect(await frame.isVisible()).toBe(false);
  expect(await page.getByRole("button", { name: "Embedded VS Code" }).count()).toBe(0);
  await ui.click("Open in…");
  await shows(page.getByRole("menu").getByRole("note"), "Your default editor cannot open this");
  expect(await menuItem("Embedded VS Code").count()).toBe(0);
  await menuItem("Mine").click();
  await shows(notices, "Opened in Mine");
  await expect.poll(() => bench.read("../opened")).toBe(`${bench.root}\n`);
  expect(await saved()).toBe("internal_vscode");

  await page.getByRole("option", { name: "Isolated" }).click();
  await ui.click("Open in Embedded VS Code");
  await frame.waitFor();
  await page.getByRole("tab", { name: "Isolated, VS Code" }).getByTitle("Close").click();
  await ui.tabsAre("Isolated, run");
});
