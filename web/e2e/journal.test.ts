// The journal in the page: who wrote each line, the timeline, history, review, undo and redo.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { Client } from "../../client/src";
import { daemonBinary, type Bench, type Files } from "../../client/test/harness/bench";
import { shows, start, textOf } from "./browser";

const TEXT = "one\ntwo\nthree\nfour\n";

async function attach(bench: Bench, name: string) {
  const { run_id, token } = await bench.api.call("runs::attach", { name });
  const api = new Client({ url: bench.url, token: () => token }).workspace(bench.root);
  return {
    api,
    async save(path: string, content: string) {
      await api.call("editor::read", { path });
      await api.call("editor::save", { path, content });
    },
    detach: () => bench.client.call("runs::detach", { run_id }),
    status: async () => (await bench.client.call("runs::get", { run_id })).status,
  };
}

async function journal(files: Files = { "a.txt": TEXT }) {
  const { bench, page, ui } = await start(files);
  const dialog = page.getByRole("dialog");
  return {
    ...{ bench, page, ui, dialog },
    pane: page.getByRole("tabpanel"),
    rows: page.getByRole("listbox", { name: "Timeline" }).getByRole("option"),
    diskIs: (text: string | null, path = "a.txt") => expect.poll(() => bench.read(path)).toBe(text),
    async confirm(name: string) {
      await dialog.getByRole("button", { name, exact: true }).click();
      // The disk changes before the answer closes the dialog, and until then shortcuts are off.
      await dialog.waitFor({ state: "detached" });
    },
    async review(name: string) {
      await ui.palette(`#${name}`);
      await page.getByRole("group", { name: "Review" }).and(page.locator(":focus")).waitFor();
    },
  };
}

test("the gutter names each line's author while the person types, and leads to the change", async () => {
  const { bench, page, ui, pane } = await journal();
  const marks = page.locator(".author-mark");
  // Each mark as its line's number and its author.
  const marked = () =>
    marks.evaluateAll((all) => {
      const tops = [...document.querySelectorAll(".cm-line")].map(
        (line) => line.getBoundingClientRect().top,
      );
      return all.map((mark) => {
        const { top } = mark.getBoundingClientRect();
        const line = tops.findIndex((other) => Math.abs(other - top) < 5) + 1;
        return `${line} ${mark.getAttribute("title")?.replace(/, \w+ \d.*/s, "")}`;
      });
    });
  await ui.open("a.txt");
  await (await attach(bench, "robot")).save("a.txt", "one\nTWO\nTHREE\nfour\n");
  await expect.poll(marked).toEqual(["2 robot", "3 robot"]);
  expect(await marks.first().getAttribute("title")).toContain("\nMade through Sidebench");

  await ui.append(2, "!\nmine");
  await expect.poll(marked).toEqual(["2 You, not saved yet", "3 You, not saved yet", "4 robot"]);
  await ui.save();
  await expect.poll(marked).toEqual(["2 You", "3 You", "4 robot"]);

  await ui.press("Alt+b");
  await shows(pane.locator(".added"), "mine");
  await ui.press("Alt+w");
  await marks.last().click();
  await shows(pane.locator(".added"), "THREE");
  await ui.click("Review the run");
  await ui.tabsAre("a.txt", "a.txt, history", "robot, review");
});

test("hunks are kept and undone one by one, and the rest is undone and redone", async () => {
  const { bench, page, ui, dialog, diskIs, confirm, review } = await journal();
  const robot = await attach(bench, "robot");
  await robot.save("a.txt", "ONE\nTWO\nTHREE\nfour\n");
  await robot.api.call("editor::create", { path: "new.txt", content: "<img src=x>\n" });
  await robot.detach();
  await bench.api.call("editor::save", { path: "a.txt", content: "ONE\nTWO\nTHREE\nmine\n" });
  await review("robot");
  await shows(page.getByRole("region", { name: "new.txt" }), "<img src=x>");
  expect(await page.locator(".review img").count()).toBe(0);
  expect(await page.getByRole("region", { name: "a.txt" }).locator(".block").count()).toBe(1);

  await ui.press("k", "u");
  await diskIs("ONE\ntwo\nTHREE\nmine\n");
  await shows(page.getByRole("status", { name: "Progress" }), "to review, 1 kept, 1 undone");

  await ui.press("Shift+U");
  await shows(dialog, "2 files will change");
  await shows(dialog.getByRole("region", { name: "new.txt" }), "will be deleted");
  expect(await textOf(dialog.locator(".added .code"))).toBe("three");
  await confirm("Undo");
  await diskIs("ONE\ntwo\nthree\nmine\n");
  await diskIs(null, "new.txt");

  await shows(page.getByRole("log"), "Undone in 2 files");
  await ui.click("Redo");
  await diskIs("ONE\ntwo\nTHREE\nmine\n");
  await diskIs("<img src=x>\n", "new.txt");
});

test("the preview says what stays and why, and asks before forcing or ending a run", async () => {
  const { bench, page, ui, dialog, diskIs, confirm, review } = await journal();
  const robot = await attach(bench, "robot");
  await robot.save("a.txt", "ONE\ntwo\nthree\nFOUR\n");
  await bench.api.call("editor::save", { path: "a.txt", content: "ONE!\ntwo\nthree\nFOUR\n" });
  await review("robot");
  await shows(page.getByRole("group", { name: "Hunk at line 1" }), "Changed since");

  const last = page.getByRole("group", { name: "Hunk at line 4" });
  await last.getByRole("button", { name: "Undo" }).click();
  await shows(dialog, "robot is still running");
  await ui.press("Escape");
  expect(await robot.status()).toBe("running");

  await ui.click("Undo the file…");
  await shows(dialog, "Partly kept. You or someone else changed");
  expect(await dialog.getByRole("radio", { checked: false }).count()).toBe(2);
  expect(await dialog.getByRole("button", { name: "End the run" }).isDisabled()).toBe(true);
  await dialog.getByRole("radio", { name: "Undo only the rest" }).check();
  await confirm("End the run and undo");
  await diskIs("ONE!\ntwo\nthree\nfour\n");
  await shows(page.getByRole("log"), "Some changes stay in a.txt");
  expect(await robot.status()).toBe("cancelled");

  await ui.click("Undo the run…");
  await shows(dialog, "Nothing changes until you choose");
  expect(await dialog.getByRole("radio").count()).toBe(1);
  await dialog.getByRole("radio", { name: "Undo all of it" }).check();
  await shows(dialog.locator(".removed"), "ONE!");
  await ui.press("ControlOrMeta+Enter");
  await diskIs(TEXT);
});

test("an undo that is held back after its preview asks, and claims nothing", async () => {
  const { bench, page, ui, dialog, review } = await journal();
  const robot = await attach(bench, "robot");
  await robot.save("a.txt", "ONE\ntwo\nthree\nFOUR\n");
  await robot.detach();
  await review("robot");
  await ui.click("Undo the run…");
  await page.route("**/journal/undo", async (route) => {
    if (!route.request().postDataJSON().dry_run) {
      await bench.api.call("editor::edit", { path: "a.txt", edits: [{ old: "ONE", new: "mine" }] });
    }
    await route.continue();
  });
  await dialog.getByRole("button", { name: "Undo" }).click();
  await shows(dialog, "Nothing changes until you choose");
  await dialog.getByRole("radio", { name: "Undo only the rest" }).check();
  await dialog.getByRole("button", { name: "Undo", disabled: false }).waitFor();
  expect(await textOf(page.getByRole("log"))).toBe("");
  expect(bench.read("a.txt")).toBe("mine\ntwo\nthree\nFOUR\n");
});

test("a move is a hunk to undo, and a deleted secret comes back", async () => {
  const { bench, ui, pane, dialog, diskIs, confirm, review } = await journal({
    "a.txt": TEXT,
    ".env": "KEY=1\n",
  });
  const robot = await attach(bench, "robot");
  await robot.api.call("editor::move", { from: "a.txt", to: "b.txt" });
  await robot.api.call("editor::delete", { path: ".env" });
  await robot.detach();
  await review("robot");
  await shows(pane.getByRole("region", { name: "b.txt" }), "moved from a.txt");
  await ui.click("Undo the run…");
  await shows(dialog.getByRole("region", { name: ".env" }), "comes back from its kept copy");
  await shows(dialog.getByRole("region", { name: "b.txt" }), "will move to a.txt");
  await confirm("Undo");
  await diskIs(TEXT);
  await diskIs("KEY=1\n", ".env");
});

test("inferred changes are undone only once the person includes them", async () => {
  const { bench, ui, dialog, diskIs, confirm, review } = await journal();
  await bench.stopTracing();
  const command = ["exec", "--name", "script", "--", "sh", "-c", "echo five >> a.txt"];
  await promisify(execFile)(daemonBinary(), command, { cwd: bench.root, env: bench.env });
  await review("script");
  await ui.click("Undo the run…");
  await shows(dialog, "might be yours");
  expect(await dialog.getByRole("button", { name: "Undo" }).isDisabled()).toBe(true);
  await dialog.getByRole("checkbox", { name: /inferred/ }).check();
  await confirm("Undo");
  await diskIs(TEXT);
});

test("the timeline has a lane per author and pages, and a burst is one row to undo and redo", async () => {
  const many = Object.fromEntries(Array.from({ length: 30 }, (_, n) => [`many/${n}.txt`, "x\n"]));
  const { bench, page, ui, rows, pane, dialog, diskIs, confirm } = await journal({
    "a.txt": TEXT,
    ...many,
  });
  await ui.press("Alt+t");
  await shows(page.getByRole("complementary"), "Nothing has changed yet");
  const robot = await attach(bench, "robot");
  await robot.api.call("editor::create", { path: "first.txt" });
  for (let save = 0; save < 55; save++) {
    await robot.save("a.txt", `robot ${save}\n`);
    await bench.api.call("editor::save", { path: "a.txt", content: `person ${save}\n` });
  }
  await bench.api.call("editor::delete", { path: "many", recursive: true });
  await shows(rows.first(), "30 changes");
  expect(await textOf(page.getByRole("group", { name: "Authors" }))).toBe("Yourobot");
  expect(await rows.first().locator(".lanes > *").count()).toBe(2);

  await rows.first().click();
  await shows(pane, "deleted this file");
  await ui.click("Undo all…");
  await shows(dialog, "30 files will change");
  await confirm("Undo");
  await diskIs("x\n", "many/29.txt");

  await shows(rows.first(), "Sidebench undo");
  await ui.press("Alt+t", "Home", "u");
  await confirm("Redo");
  await diskIs(null, "many/29.txt");

  await ui.press("Alt+t");
  await expect.poll(() => ui.press("End").then(() => textOf(rows.last()))).toContain("first.txt");
});

test("history follows a move, and one change in it is undone or credited anew", async () => {
  const { bench, page, ui, pane, diskIs, confirm } = await journal();
  const robot = await attach(bench, "robot");
  await robot.save("a.txt", "ONE\ntwo\nthree\nfour\n");
  await robot.detach();
  await bench.api.call("editor::move", { from: "a.txt", to: "b.txt" });
  bench.write("b.txt", "ONE\nTWO\nthree\nfour\n");
  await ui.open("b.txt");
  await ui.press("Alt+h");
  const changes = pane.getByRole("option");
  await expect.poll(() => textOf(changes)).toMatch(/^Another.*\nYou.*moved from a.txt.*\nrobot/);

  await ui.click("More");
  await page.getByRole("menuitem", { name: "Credit to someone else" }).click();
  await page.getByRole("menuitem", { name: /^Me/ }).click();
  await shows(changes.first(), "You");

  await changes.last().click();
  await ui.press("u");
  await confirm("Undo");
  await diskIs("one\nTWO\nthree\nfour\n", "b.txt");

  await ui.palette(">redo");
  await confirm("Redo");
  await diskIs("ONE\nTWO\nthree\nfour\n", "b.txt");
});

test("lines that a stale overwrite dropped are restored", async () => {
  const { bench, page, ui, dialog, diskIs, confirm } = await journal();
  await bench.api.call("editor::save", { path: "a.txt", content: `mine\n${TEXT}` });
  bench.write("a.txt", `${TEXT}theirs\n`);
  await ui.click("Recent changes");
  await page.getByRole("option", { name: /Another program/ }).click();
  await ui.click("More");
  await page.getByRole("menuitem", { name: "Restore dropped lines" }).click();
  await shows(dialog.locator(".added"), "mine");
  await confirm("Restore");
  await diskIs(`mine\n${TEXT}theirs\n`);
});
