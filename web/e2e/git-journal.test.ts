// The journal beside real git: stashed work, a switch of branch, a wipe, and a folder that goes.
import { execFile } from "node:child_process";
import { renameSync } from "node:fs";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { Client } from "../../client/src";
import { daemonBinary, type Bench } from "../../client/test/harness/bench";
import { shows, start, textOf } from "./browser";

const TEXT = "one\ntwo\nthree\nfour\n";
const FILES = { "a.txt": TEXT, "b.txt": TEXT };

function runScript(bench: Bench, script: string) {
  const command = ["exec", "--name", "script", "--", "sh", "-c", script];
  return promisify(execFile)(daemonBinary(), command, { cwd: bench.root, env: bench.env });
}

test("stashed work is shown as elsewhere, and only the rest can be undone", async () => {
  const { bench, page, ui } = await start(FILES, { git: true });
  const dialog = page.getByRole("dialog");
  const { run_id, token } = await bench.api.call("runs::attach", { name: "robot" });
  const robot = new Client({ url: bench.url, token: () => token }).workspace(bench.root);
  for (const path of ["a.txt", "b.txt"]) {
    await robot.call("editor::edit", { path, edits: [{ old: "two", new: "TWO" }] });
  }
  await bench.client.call("runs::detach", { run_id });
  await ui.palette("#robot");
  bench.git("stash", "push", "a.txt");
  const stashed = page.getByRole("region", { name: "a.txt" }).getByRole("group");
  await shows(stashed, "Stashed or on another branch");
  expect(await stashed.getByRole("button", { name: "Undo" }).count()).toBe(0);

  await ui.click("Undo the run…");
  await shows(dialog.getByRole("region", { name: "a.txt" }), "The work is in the stash stash@{0}.");
  expect(await dialog.getByRole("radio").count()).toBe(1);
  await dialog.getByRole("radio", { name: "Undo only the rest" }).check();
  await dialog.getByRole("button", { name: "Undo" }).click();
  await shows(page.getByRole("log"), "Undone in b.txt. Some changes stay in a.txt.");
  expect(bench.read("b.txt")).toBe(TEXT);
});

test("a switch is one row that names it, and cannot be undone or credited", async () => {
  const { bench, page, ui } = await start(FILES, { git: true });
  const pane = page.getByRole("tabpanel");
  const rows = page.getByRole("listbox", { name: "Timeline" }).getByRole("option");
  await ui.press("Alt+t");
  bench.git("switch", "-c", "work");
  for (const path of ["a.txt", "b.txt"]) {
    await bench.api.call("editor::save", { path, content: "work\n" });
  }
  bench.git("commit", "-am", "Work");
  bench.git("switch", "main");
  await shows(rows.first(), "switch work → main, 2 files");
  expect(await rows.filter({ hasText: /Git|Another/ }).count()).toBe(1);

  await rows.first().click();
  await expect.poll(() => pane.getByRole("option").count()).toBe(2);
  expect(await page.getByRole("button", { name: /^Undo/ }).count()).toBe(0);
  await ui.click("More");
  expect(await page.getByRole("menuitem").count()).toBe(1);
  await page.getByRole("menuitem", { name: "history" }).click();
  await expect.poll(() => textOf(pane.getByRole("option"))).toMatch(/^Git.*work → main.*\nYou/);
});

test.runIf(process.platform === "linux")("a wipe is one item, restored in one step", async () => {
  const { bench, page, ui } = await start(FILES, { git: true });
  for (const path of ["a.txt", "b.txt"]) {
    await bench.api.call("editor::save", { path, content: `mine\n${TEXT}` });
  }
  await runScript(bench, "git checkout -- .");
  await ui.press("Alt+i");
  await page.getByRole("option", { name: "Dropped lines" }).click();
  const files = page.getByRole("list", { name: "Files" }).getByRole("link");
  await expect.poll(() => textOf(files)).toBe("a.txt\nb.txt");
  await ui.click("Restore all…");
  await ui.click("Restore");
  await shows(page.getByRole("log"), "Restored in 2 files.");
  expect([bench.read("a.txt"), bench.read("b.txt")]).toEqual([`mine\n${TEXT}`, `mine\n${TEXT}`]);
});

test("the status bar says that nothing is recorded while the folder is gone", async () => {
  const { bench, page } = await start(FILES);
  const watcher = async () =>
    (await bench.client.call("daemon::status", {})).workspaces[0]?.watcher;
  renameSync(bench.root, `${bench.root}-away`);
  await expect.poll(watcher).toBe("waiting");
  await shows(page.getByRole("contentinfo"), "Not recording: the folder is gone");
});
