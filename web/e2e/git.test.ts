// The git gutter, diffs and the git panel, on a real repository.
import { chmodSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { startGitServer } from "../../client/test/harness/git-server";
import { shows, start, textOf } from "./browser";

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
  await page.getByRole("option", { name: /b\.txt/ }).waitFor();
  await ui.slowDoubleClick(page.getByRole("button", { name: "Stage a.txt" }), () =>
    page.getByRole("button", { name: "Commit 1 staged file" }).waitFor(),
  );
  expect(bench.git("status", "-s")).toBe("M  a.txt\n M b.txt");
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

test("a pop brings back one stash with what was staged, or gives git's reason", async () => {
  const { bench, page, ui, gitSays } = await inRepository();
  bench.write("b.txt", "older\n");
  bench.git("stash");
  await ui.open("a.txt");
  bench.write("a.txt", "changed\n");
  bench.git("add", "a.txt");
  await ui.click("Git");
  await ui.textIs("changed\n");
  await ui.click("Stash");
  await shows(page.getByRole("complementary"), "2 stashes");
  await ui.textIs("one\ntwo\nthree\n");
  await ui.slowDoubleClick(page.getByRole("button", { name: "Pop stash" }), () =>
    shows(page.getByRole("complementary"), "1 stash"),
  );
  await ui.textIs("changed\n");
  await gitSays("status", "-s").toBe("M  a.txt");

  bench.write("b.txt", "in the way\n");
  await ui.click("Pop stash");
  await shows(ui.alert, "would be overwritten");
  expect(await textOf(ui.alert)).not.toContain("On branch");
  await ui.screenshot("pop-refused");
});

test("fetch, pull and push reach a server, and a refusal gives its reason", async () => {
  const { bench, page, ui, commit } = await inRepository();
  const url = await startGitServer(bench);
  const subjectOnServer = () => bench.git("-C", "../remote.git", "log", "-1", "--format=%s");
  // This process is the server too, so its own calls of git, which block, go by the path.
  bench.git("remote", "add", "origin", "../remote.git");
  bench.git("push", "-u", "origin", "main");
  bench.git("remote", "set-url", "origin", url);
  bench.git("clone", "../remote.git", "../other");
  function pushFromElsewhere(text: string) {
    bench.git("-C", "../other", "pull", "-q");
    bench.write("../other/a.txt", text);
    bench.git("-C", "../other", "commit", "-am", "Change a");
    bench.git("-C", "../other", "push");
  }

  pushFromElsewhere("pulled\n");
  await ui.open("a.txt");
  await ui.click("Git");
  await ui.click("Fetch");
  await shows(page.getByRole("contentinfo"), "main ↓1");
  await ui.click("Pull");
  await ui.textIs("pulled\n");

  bench.write("b.txt", "pushed\n");
  await commit("Change b", "Commit all changes");
  await shows(page.getByRole("contentinfo"), "main ↑1");
  bench.write("../remote.git/hooks/pre-receive", "#!/bin/sh\necho 'main is frozen'\nexit 1\n");
  chmodSync(bench.path("../remote.git/hooks/pre-receive"), 0o755);
  await ui.click("Push");
  await shows(ui.alert, "main is frozen");
  rmSync(bench.path("../remote.git/hooks/pre-receive"));
  await ui.click("Push");
  await expect.poll(subjectOnServer).toBe("Change b");

  pushFromElsewhere("ahead\n");
  bench.git("commit", "--allow-empty", "-m", "Behind");
  await ui.click("Push");
  await shows(ui.alert, "rejected");
  await ui.screenshot("push-refused");
  expect(subjectOnServer()).toBe("Change a");
});

test("a commit names unsaved tabs, and its message outlasts a reload and a slow hook", async () => {
  const { bench, page, ui, gitSays } = await inRepository();
  const message = page.getByLabel("Commit message");
  const hook = "#!/bin/sh\nuntil [ -e ../go ] || [ ! -e .git ]; do sleep 0.05; done\n";
  bench.write(".git/hooks/pre-commit", hook);
  chmodSync(bench.path(".git/hooks/pre-commit"), 0o755);
  bench.write("b.txt", "changed\n");
  await ui.open("a.txt");
  await ui.click("Git");
  await ui.append(1, "!");
  await shows(page.getByRole("note"), "A commit leaves out your unsaved edits to a.txt.");
  await message.fill("Change b");
  await ui.screenshot("commit-unsaved");
  await ui.reload();
  await ui.press("ControlOrMeta+Shift+g");
  await ui.click("Commit all changes");
  await message.fill("The next one");
  bench.write("../go", "");
  await gitSays("log", "-1", "--format=%s").toBe("Change b");
  await page.getByRole("status", { name: "Git’s answer" }).waitFor();
  expect(await message.inputValue()).toBe("The next one");
});

test("conflict markers are staged only on purpose, and undoing a merge says so", async () => {
  const { bench, page, ui, commit, gitSays } = await inRepository();
  for (const branch of ["-qbside", "main"]) {
    bench.git("checkout", branch);
    bench.write("a.txt", `${branch}\n`);
    bench.git("commit", "-am", "Change a");
  }
  expect(() => bench.git("merge", "side")).toThrow();
  bench.write("b.txt", "changed\n");
  await ui.click("Git");
  await page.getByRole("option", { name: /b\.txt/ }).waitFor();
  await ui.click("Stage all");
  await shows(page.getByRole("alertdialog"), "conflict markers in a.txt");
  await ui.screenshot("stage-markers");
  await ui.click("Stage the others");
  await gitSays("status", "-s").toBe("UU a.txt\nM  b.txt");
  await page.getByRole("button", { name: "Unstage b.txt" }).waitFor({ state: "attached" });
  bench.write("a.txt", "resolved\n");
  await ui.click("Stage all");
  await commit("Merge side", "Commit 2 staged files");
  await ui.click("Undo commit");
  await shows(page.getByRole("alertdialog"), "“Merge side” is a merge.");
  await ui.screenshot("undo-merge");
});

test("a diff names new line ends, and follows a staged rename", async () => {
  const { bench, page, ui } = await inRepository();
  const pane = page.getByRole("tabpanel");
  bench.write("a.txt", "one\r\ntwo\r\nthree\r\n");
  await ui.click("Git");
  await page.getByRole("option", { name: /a\.txt/ }).click();
  await shows(pane, "Only the line ends differ: LF in HEAD, and CRLF now.");

  bench.git("checkout", "a.txt");
  await shows(pane, "This file is the same as in HEAD.");
  await bench.exec("mover", "git mv a.txt c.txt; echo four >> c.txt; git add c.txt");
  await shows(pane, "renamed from a.txt");
  await page.getByLabel("Compare").selectOption("Staged");
  await expect.poll(() => textOf(pane.locator(".added .code"))).toBe("four");
  await ui.screenshot("diff-rename");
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
