// What lands from a worktree, in the page: its review, settling an apply, and a run that strays.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Bench, Files } from "../../client/test/harness/bench";
import { shows } from "./browser";
import { TEXT, withAgent } from "./with-agent";

async function inWorktree(files: Files, prepare?: (bench: Bench) => void) {
  const world = await withAgent(files, undefined, true);
  const { bench, dialog } = world;
  prepare?.(bench);
  const { run_id, turn } = await world.launch("Isolated", "worktree");
  const worktree = (await bench.client.call("runs::get", { run_id })).work_root ?? "";
  const fileIn = (path: string) => dialog.getByRole("region", { name: path });
  return {
    ...{ ...world, run_id, turn, worktree, fileIn },
    bar: world.page.getByRole("region", { name: "Worktree" }),
    press: (path: string, name: string) => fileIn(path).getByRole("button", { name }).click(),
    async finish(written: Record<string, string>) {
      for (const [path, text] of Object.entries(written)) turn.write(join(worktree, path), text);
      turn.end();
      await world.statusIs("finished");
    },
  };
}

test("conflicts are settled by line, by keeping both and by whole files, on another branch", async () => {
  const crlf = (text: string) => text.replaceAll("\n", "\r\n");
  const { bench, page, ui, dialog, bar, diskIs, fileIn, press, finish } = await inWorktree({
    "clash.txt": crlf(TEXT),
    "touch.txt": TEXT,
    "gone.txt": TEXT,
    "kept.lock": TEXT,
    ".gitattributes": "*.lock -merge\n",
  });
  await finish({
    "clash.txt": crlf("one\nrobot\nthree\nFOUR\n"),
    "touch.txt": "ONE\ntwo\nthree\nfour\n",
    "gone.txt": "robot\n",
    "kept.lock": `${TEXT}robot\n`,
  });
  bench.git("switch", "-c", "stable");
  bench.write("clash.txt", crlf("one\nmine\nthree\nfour\n"));
  bench.write("touch.txt", "one\nTWO\nthree\nfour\n");
  bench.write("kept.lock", `mine\n${TEXT}`);
  rmSync(bench.path("gone.txt"));
  await ui.click("Apply…");
  await shows(dialog, "4 files conflict");
  await shows(fileIn("touch.txt").getByRole("button").first(), "Keep both");
  await shows(fileIn("touch.txt").locator(".added"), "ONE");
  expect(await fileIn("kept.lock").getByRole("button").count()).toBe(2);
  await ui.screenshot("apply-conflicts");

  await press("clash.txt", "Keep mine");
  await dialog.getByLabel("Result", { exact: true }).fill("ours");
  await shows(fileIn("clash.txt").locator(".added"), "FOUR");
  await ui.screenshot("apply-by-lines");
  await ui.press("Escape");
  await ui.click("Apply…");
  await shows(dialog, "Kept from last time");
  // A typed result outlasts a change elsewhere in its file.
  bench.write("clash.txt", crlf("zero\none\nmine\nthree\nfour\n"));
  await shows(dialog.getByRole("alert"), "have changed since you opened");
  await press("gone.txt", "Take the run's file");
  await press("kept.lock", "Keep my file");
  await press("touch.txt", "Keep both");
  await shows(dialog, "Nothing is left to settle");
  expect(await dialog.getByRole("button", { name: "Apply" }).isDisabled()).toBe(true);
  await dialog.getByRole("checkbox", { name: /“main” to “stable”/ }).check();
  await ui.screenshot("apply-settled");
  await ui.click("Apply");

  await diskIs(crlf("zero\none\nours\nthree\nFOUR\n"), "clash.txt");
  await shows(page.getByRole("log"), "Applied 3 files to the workspace. Kept the workspace's");
  expect(["touch.txt", "gone.txt", "kept.lock"].map((path) => bench.read(path))).toEqual([
    "ONE\nTWO\nthree\nfour\n",
    "robot\n",
    `mine\n${TEXT}`,
  ]);
  await shows(bar, "Nothing is left to apply");
});

test("the review has all that would land, and only what was previewed lands", async () => {
  const { bench, page, ui, dialog, pane, bar, worktree, diskIs, finish } = await inWorktree(
    { "a.txt": TEXT, "b.txt": "b\n" },
    (bench) => {
      bench.git("switch", "-c", "side");
      bench.git("mv", "b.txt", "moved.txt");
      bench.write("brought.txt", "From a commit\n");
      bench.git("add", "-A");
      bench.git("commit", "-m", "Side");
      bench.git("switch", "main");
    },
  );
  await finish({ "a.txt": TEXT.replace("one", "ONE") });
  bench.git("-C", worktree, "merge", "side");
  const mine = { root: worktree, path: "a.txt", edits: [{ old: "four", new: "mine" }] };
  await bench.client.call("editor::edit", mine);
  await shows(bar, "files to apply");
  await page.getByRole("button", { name: /^Review/ }).click();
  await shows(pane.getByRole("group", { name: "Hunk at line 4" }), "by You");
  await shows(pane.getByRole("region", { name: "brought.txt" }), "cannot be undone by hunk");
  await shows(pane.getByRole("region", { name: "moved.txt" }), "moved from b.txt");
  await ui.screenshot("review-authors");

  await ui.click("Apply…");
  await shows(dialog.locator(".added"), "mine");
  await page.route("**/runs/apply", async (route) => {
    if (!route.request().postData()?.includes("dry_run")) {
      writeFileSync(join(worktree, "a.txt"), "unseen\n");
    }
    await route.continue();
  });
  await ui.click("Apply");
  await shows(dialog.getByRole("alert"), "changed after the preview");
  await shows(dialog.locator(".added"), "unseen");
  expect(bench.read("a.txt")).toBe(TEXT);
  await ui.screenshot("apply-stale");
  await ui.click("Apply");
  await diskIs("unseen\n");
});

test("a stash entry is put back, and a write outside the worktree is taken back", async () => {
  const { bench, page, ui, turn, worktree, diskIs, finish } = await inWorktree(
    { "a.txt": TEXT, "b.txt": "b\n" },
    (bench) => {
      bench.git("rm", "b.txt");
      bench.git("stash", "push", "-m", "Mine");
    },
  );
  bench.git("-C", worktree, "stash", "pop");
  turn.write("a.txt", `${TEXT}strayed\n`);
  await finish({});
  await ui.press("Alt+i");
  await page.getByRole("option", { name: "off your stash" }).click();
  await ui.screenshot("stash-taken");
  await ui.click("Put it back");
  await expect.poll(() => bench.git("stash", "list")).toContain("Mine");

  await page.getByRole("option", { name: "left its worktree" }).click();
  await ui.screenshot("left-worktree");
  await ui.click("Take it back…");
  await ui.screenshot("take-back");
  await ui.click("Restore");
  await diskIs(TEXT);
  await shows(page.getByRole("complementary"), "Nothing needs you");
});
