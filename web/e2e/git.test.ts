// The git gutter, diffs and the git panel, on a real repository.
import { chmodSync } from "node:fs";
import { expect, test } from "vitest";
import { shows, start } from "./browser";

async function inRepository() {
  const { bench, page, ui } = await start(
    { "a.txt": "one\ntwo\nthree\n", "b.txt": "b\n" },
    { git: true },
  );
  const commit = async (message: string, button: string) => {
    await page.getByLabel("Commit message").fill(message);
    await ui.click(button);
  };
  const gitSays = (...args: string[]) => expect.poll(() => bench.git(...args));
  return { bench, page, ui, commit, gitSays };
}

test("the gutter marks lines as they are typed, and clears on a commit made elsewhere", async () => {
  const { bench, page, ui } = await inRepository();
  const marks = () =>
    page
      .locator(".git-gutter > [class*=git-]")
      .evaluateAll((all) => all.map((mark) => /git-\w+/.exec(mark.className)?.[0]));
  await ui.open("a.txt");
  await ui.append(1, "!");
  await ui.append(3, "\nfour");
  await expect.poll(marks).toEqual(["git-modified", "git-added"]);

  await ui.save();
  await shows(page.getByRole("treeitem", { name: "a.txt" }), "M");
  await ui.press("Alt+g");
  await shows(page.getByLabel("After").locator(".cm-changedLine"), "one!");
  await ui.press("Alt+w");
  await expect.poll(marks).toHaveLength(2);
  bench.git("commit", "-am", "Elsewhere");
  await expect.poll(marks).toEqual([]);
});

test("stage, unstage, commit and undo the commit", async () => {
  const { bench, page, ui, commit, gitSays } = await inRepository();
  bench.write("a.txt", "staged\n");
  bench.write("b.txt", "changed\n");
  await ui.click("Git");
  await ui.click("Stage all");
  await gitSays("status", "-s").toBe("M  a.txt\nM  b.txt");
  await ui.click("Unstage b.txt");
  await gitSays("status", "-s").toBe("M  a.txt\n M b.txt");

  bench.write("a.txt", "staged\nlater\n");
  await expect.poll(() => page.getByRole("option", { name: /a\.txt/ }).count()).toBe(2);
  await page
    .getByRole("option", { name: /a\.txt/ })
    .last()
    .click();
  await expect.poll(() => page.locator(".patch .added .code").allTextContents()).toEqual(["later"]);

  await commit("Change a", "Commit 1 staged file");
  await gitSays("log", "-1", "--format=%s", "--name-only").toBe("Change a\n\na.txt");
  await ui.click("Undo commit");
  await page.getByRole("alertdialog").getByRole("button", { name: "Undo commit" }).click();
  await gitSays("log", "--format=%s").toBe("First commit");
  await expect.poll(() => page.getByLabel("Commit message").inputValue()).toBe("Change a");
});

test("stash and pop", async () => {
  const { bench, page, ui } = await inRepository();
  await ui.open("a.txt");
  bench.write("a.txt", "changed\n");
  await ui.click("Git");
  await ui.click("Stash");
  await shows(page.getByRole("complementary"), "1 stash");
  await ui.textIs("one\ntwo\nthree\n");
  await ui.click("Pop stash");
  await ui.textIs("changed\n");
});

test("push, fetch and pull", async () => {
  const { bench, page, ui, commit, gitSays } = await inRepository();
  bench.git("init", "--bare", "../remote.git");
  bench.git("remote", "add", "origin", "../remote.git");
  bench.git("push", "-u", "origin", "main");
  bench.write("b.txt", "pushed\n");
  await ui.click("Git");
  await commit("Change b", "Commit all changes");
  await shows(page.getByRole("contentinfo"), "main ↑1");
  await ui.click("Push");
  await gitSays("--git-dir=../remote.git", "log", "-1", "--format=%s", "main").toBe("Change b");
  await page.getByRole("status", { name: "Git’s answer" }).waitFor();

  bench.git("reset", "--hard", "HEAD~");
  bench.git("update-ref", "refs/remotes/origin/main", "HEAD");
  await ui.click("Fetch");
  await shows(page.getByRole("contentinfo"), "main ↓1");
  await ui.click("Pull");
  await expect.poll(() => bench.read("b.txt")).toBe("pushed\n");
});

test("a failure shows git's words, and keeps the commit message", async () => {
  const { bench, page, ui, commit } = await inRepository();
  bench.write(".git/hooks/pre-commit", "#!/bin/sh\necho 'lint found a problem'\nexit 1\n");
  chmodSync(bench.path(".git/hooks/pre-commit"), 0o755);
  bench.write("b.txt", "changed\n");
  await ui.click("Git");
  await commit("Change b", "Commit all changes");
  await shows(ui.alert, "lint found a problem");
  expect(await page.getByLabel("Commit message").inputValue()).toBe("Change b");
  await ui.click("Pop stash");
  await shows(ui.alert, "No stash entries");
});

test("a plain folder says how to get a repository, and notices one", async () => {
  const { bench, page, ui } = await start({ "a.txt": "a\n" });
  await ui.click("Git");
  await shows(page.getByRole("complementary"), "git init");
  bench.git("init", "-b", "main");
  await page.getByRole("option", { name: /a\.txt/ }).click();
  await shows(page.getByLabel("After"), "a");
});
