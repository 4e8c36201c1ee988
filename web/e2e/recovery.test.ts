// Getting things back in the page: destroyed files, deletions from the tree, and rewind.
import * as fs from "node:fs";
import { expect, test } from "vitest";
import type { Files } from "../../client/test/harness/bench";
import { shows, start } from "./browser";

const IGNORE = ".env\n*.db\n*.tmp\nnode_modules/\n";

async function recovery(files: Files) {
  const { bench, page, ui } = await start({ ".gitignore": IGNORE, ...files }, { git: true });
  const dialog = page.getByRole("dialog");
  const notices = page.getByRole("log", { name: "Notices" });
  return {
    ...{ bench, page, ui, dialog, notices },
    pane: page.getByRole("tabpanel"),
    rows: page.getByRole("listbox", { name: "Timeline" }).getByRole("option"),
    takeBack: () => notices.getByRole("button", { name: "Undo" }).click(),
    async confirm(name: string) {
      await dialog.getByRole("button", { name, exact: true }).click();
      await dialog.waitFor({ state: "detached" });
    },
  };
}

test("destroyed files come back in one step, twice, and the run's other work stays", async () => {
  const { bench, page, ui, pane, dialog, confirm, takeBack } = await recovery({
    "a.txt": "one\n",
    ".env": "KEY=1\n",
    "dev.db": Buffer.alloc(2500),
  });
  await bench.exec("cleaner", "echo two >> a.txt; echo KEY= > .env; rm dev.db");
  await ui.press("Alt+i");
  const item = page.getByRole("option", { name: /Destroyed files/ });

  async function restore() {
    await item.click();
    await shows(pane.getByRole("list", { name: "Files" }), "dev.db 2.5 kB kept");
    await ui.screenshot("destroyed");
    await ui.click("Restore the files…");
    await shows(dialog.getByRole("region", { name: ".env" }), "kept copy (6 bytes)");
    await ui.screenshot("destroyed-preview");
    await confirm("Restore");
    await shows(pane, "This is settled");
    expect([bench.read(".env"), bench.read("dev.db")?.length]).toEqual(["KEY=1\n", 2500]);
  }
  await restore();
  await takeBack();
  await expect.poll(() => bench.read("dev.db")).toBeNull();
  await restore();
  expect(bench.read("a.txt")).toBe("one\ntwo\n");
});

test("an undo leaves a kept file that a program has open, and says so", async () => {
  const { bench, ui, pane, dialog, notices, confirm } = await recovery({ "dev.db": "old\n" });
  await bench.exec("seeder", "echo new > dev.db; echo one > a.txt");
  await ui.palette("#seeder");
  await shows(pane.getByRole("region", { name: "dev.db" }), "(4 bytes) is kept");
  const open = fs.openSync(bench.path("dev.db"), "r+");
  await ui.click("Undo the run…");
  await shows(dialog.getByRole("region", { name: "dev.db" }), "A program has the file open");
  expect(await dialog.getByRole("radio").count()).toBe(1);
  await ui.screenshot("in-use");
  await dialog.getByRole("radio", { name: /only the rest/ }).check();
  await confirm("Undo");
  fs.closeSync(open);
  await shows(notices, "Undone in a.txt. Some changes stay in dev.db.");
});

test("the tree says what a deletion loses, and an undo brings back all the rest", async () => {
  const ignored = Array.from({ length: 300 }, (_, n) => `app/cache/${n}.tmp`);
  const { bench, page, ui, rows, dialog, notices, confirm } = await recovery({
    ...Object.fromEntries(ignored.map((path) => [path, path])),
    "app/.env": "KEY=1\n",
    "app/main.js": "run();\n",
    "app/node_modules/left/index.js": "pad();\n",
  });
  fs.mkdirSync(bench.path("app/empty"));
  await page.getByRole("treeitem", { name: "app" }).click();
  await ui.press("Delete");
  const question = page.getByRole("alertdialog");
  await shows(question, "You can undo it from the timeline, except for");
  expect(await question.getByRole("listitem").allTextContents()).toEqual([
    "app/node_modules will not come back: a build makes it again",
  ]);
  await ui.screenshot("delete");
  await ui.press("Enter");
  await expect.poll(() => fs.existsSync(bench.path("app"))).toBe(false);

  await ui.press("Alt+t");
  await shows(rows, "303 changes");
  await ui.press("u");
  await shows(dialog, "303 files will change");
  await ui.screenshot("delete-undo");
  await confirm("Undo");
  await shows(notices, "Undone in 303 files.");
  expect(ignored.map((path) => bench.read(path))).toEqual(ignored);
  expect(bench.read("app/.env")).toBe("KEY=1\n");
  expect(fs.readdirSync(bench.path("app"))).toEqual([".env", "cache", "empty", "main.js"]);
});

test("a point on the timeline or in a history is looked at, and rewound to", async () => {
  const { bench, page, ui, rows, pane, dialog, confirm, takeBack } = await recovery({
    "a.txt": "one\n",
    "gone.txt": "here\n",
  });
  const disk = () =>
    expect.poll(() => ["a.txt", "gone.txt", "new.txt"].map((it) => bench.read(it)));
  await bench.api.call("editor::save", { path: "a.txt", content: "one\ntwo\n" });
  await bench.exec("breaker", "echo three >> a.txt; rm gone.txt; echo new > new.txt");
  bench.git("commit", "-qam", "Break it");
  await ui.press("Alt+t");
  await rows.filter({ hasText: "breaker" }).click();
  await shows(pane, "The whole workspace just before these changes");
  await ui.screenshot("timeline");
  await ui.click("Look at it");
  await shows(pane, "3 files changed since");
  await ui.screenshot("past-since");
  await pane.getByRole("option", { name: /gone\.txt/ }).click();
  await pane.getByText("As it was").click();
  await ui.textIs("here\n");
  await ui.screenshot("past-then");

  const { run_id } = await bench.api.call("runs::attach", { name: "robot" });
  await ui.click("Rewind to it…");
  await shows(dialog, "HEAD has moved");
  await shows(ui.alert, "You cannot rewind while a run is at work");
  expect(await dialog.getByRole("button", { name: "Rewind" }).isDisabled()).toBe(true);
  await ui.screenshot("rewind-refused");
  await bench.client.call("runs::detach", { run_id });
  await confirm("Rewind");
  await disk().toEqual(["one\ntwo\n", "here\n", null]);
  await takeBack();
  await disk().toEqual(["one\ntwo\nthree\n", null, "new\n"]);

  await ui.open("a.txt");
  await ui.press("Alt+h");
  await page.getByRole("listbox", { name: "Changes" }).getByText("modified").last().click();
  await ui.screenshot("history");
  await ui.click("Look at it");
  await ui.textIs("one\n");
  await ui.screenshot("past-file");
  await ui.click("Rewind to it…");
  await shows(dialog, "Rewind a.txt to just before your change");
  await confirm("Rewind");
  await disk().toEqual(["one\n", null, "new\n"]);
});

test("a redo is listed as one, and is taken back by an undo", async () => {
  const { bench, ui, rows, dialog, confirm } = await recovery({ "a.txt": "one\n" });
  await bench.exec("writer", "echo two >> a.txt");
  await ui.press("Alt+t");
  await shows(rows, "writer");
  const steps = [
    ["Undo", "Sidebench undo", "one\n"],
    ["Redo", "Sidebench redo", "one\ntwo\n"],
    ["Undo", "Sidebench undo", "one\n"],
  ] as const;
  for (const [verb, row, text] of steps) {
    await ui.press("Alt+t", "Home", "u");
    await shows(dialog, "two");
    await confirm(verb);
    await shows(rows.first(), row);
    expect(bench.read("a.txt")).toBe(text);
  }
  await ui.screenshot("redo");
});
