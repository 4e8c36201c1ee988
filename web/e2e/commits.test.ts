// Committing one author's work, and asking why a line is as it is, on a real repository.
import * as fs from "node:fs";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import type { Bench } from "../../client/test/harness/bench";
import { shows, textOf, Ui } from "./browser";
import { withAgent } from "./with-agent";

const TEXT = "one\ntwo\nthree\nfour\nfive\nsix\nseven\n";
const shout = (...words: string[]) =>
  words.reduce((text, word) => text.replace(word, word.toUpperCase()), TEXT);

const inRepository = () => withAgent({ "a.txt": TEXT }, undefined, true);
const committedText = (bench: Bench) => `${bench.git("show", "HEAD:a.txt")}\n`;
const subjects = (bench: Bench) => bench.git("log", "--format=%s").split("\n");

function ticksIn(page: Page) {
  const ticks = page.getByRole("dialog").locator(".ticked-hunk input");
  return expect.poll(() => ticks.evaluateAll((all) => all.map((tick) => tick.ariaLabel)));
}

async function screenshots(page: Page, name: string) {
  if (!process.env.SIDEBENCH_SCREENSHOTS) return;
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    await new Ui(page).screenshot(`${name}-${colorScheme}`);
  }
}

test("a run is committed hunk by hunk, past a failing hook, and its row follows git", async () => {
  const { bench, page, ui, dialog, launch, statusIs } = await inRepository();
  const { turn, run_id } = await launch("Shout a little");
  turn.write("a.txt", shout("one", "three", "five"));
  turn.write("new.txt", "new\n");
  turn.end();
  await statusIs("finished");
  await bench.api.call("editor::edit", { path: "a.txt", edits: [{ old: "seven", new: "mine" }] });
  const [file] = (await bench.api.call("journal::diff", { run_id })).files;
  await bench.api.call("journal::undo", { run_id, hunk_ids: [file?.hunks[2]?.id ?? ""] });
  const hook = bench.path(".git/hooks/pre-commit");
  const complaint = "printf 'lint failed:\\n  \\033[31ma.txt:1 is too loud\\033[0m\\n'";
  fs.writeFileSync(hook, `#!/bin/sh\n${complaint}\nexit 1\n`, { mode: 0o755 });

  await ui.click("Review 2 files");
  await ui.click("Commit this run…");
  await ticksIn(page).toEqual(["a.txt, line 1", "a.txt, line 3", "new.txt, line 1"]);
  const message = dialog.getByRole("textbox", { name: "Message" });
  expect(await message.inputValue()).toBe("Shout a little");
  await message.fill("Shout once");
  await dialog.getByLabel("a.txt, line 3").uncheck();
  await ui.click("Commit 2 hunks");
  await shows(dialog.getByRole("alert"), "lint failed:\n  a.txt:1 is too loud");
  await screenshots(page, "commit-hook");
  expect(await message.inputValue()).toBe("Shout once");

  fs.rmSync(hook);
  let sent = 0;
  page.on(
    "request",
    (request) => (sent += Number(request.postData()?.includes("Shout once") ?? 0)),
  );
  await dialog.getByRole("button", { name: "Commit 2 hunks" }).dblclick();
  await shows(page.getByRole("log"), "Committed 2 files as");
  expect([sent, subjects(bench)]).toEqual([1, ["Shout once", "First commit"]]);
  expect(committedText(bench)).toBe(shout("one"));

  await ui.click("Commit this run…");
  await ticksIn(page).toEqual(["a.txt, line 3"]);
  await ui.press("ControlOrMeta+Enter");
  const tag = page.getByRole("option", { name: "Shout a little" }).locator(".work-tag");
  const tagIs = (note: string) => expect.poll(() => textOf(tag)).toBe(note);
  await tagIs("committed");
  expect(committedText(bench)).toBe(shout("one", "three"));
  const offer = page.getByRole("button", { name: "Commit this run…" });
  await expect.poll(() => offer.isDisabled()).toBe(true);
  await screenshots(page, "committed");

  bench.git("reset", "-q", "HEAD~2");
  await tagIs("");
  const { undo_id } = await bench.api.call("journal::undo", { run_id });
  await tagIs("undone");
  await bench.api.call("journal::undo", { undo_id });
  await tagIs("");
  bench.git("add", "-A");
  bench.git("commit", "-qm", "With plain git");
  await tagIs("committed");
});

test("the git panel commits each author's work, and asks before it takes another's", async () => {
  const { bench, page, ui, dialog } = await inRepository();
  await bench.api.call("editor::save", { path: "a.txt", content: shout("one", "seven") });
  await bench.api.call("editor::create", { path: "docs/notes.txt", content: "a\nb\n" });
  await bench.exec("sed", "sed -i s/ONE/1/ a.txt");
  await page.getByRole("button", { name: /^Git/ }).click();
  const author = (name: string) => page.getByRole("group", { name, exact: true });
  await shows(author("sed"), "a.txt +1");
  await shows(author("You"), "notes.txt docs+2");
  await screenshots(page, "by-author");

  await author("sed").getByRole("button", { name: "Commit…" }).click();
  await shows(dialog.getByRole("alert"), "a.txt:1 rests on uncommitted work by you");
  expect(await dialog.getByRole("button", { name: "Commit 1 hunk" }).isDisabled()).toBe(true);
  await screenshots(page, "commit-depends");
  await dialog.getByLabel("Take along").check();
  await shows(dialog.getByRole("group", { name: "The commit" }).locator(".removed"), "one");
  await ui.click("Commit 1 hunk");
  await author("sed").waitFor({ state: "detached" });
  expect(committedText(bench)).toBe(TEXT.replace("one", "1"));

  await author("You").getByRole("button", { name: "Commit…" }).click();
  await dialog.getByRole("textbox", { name: "Message" }).fill("Shout the end");
  await shows(dialog.getByRole("group", { name: "The commit" }), "SEVEN");
  await dialog.getByRole("checkbox", { name: "docs/notes.txt" }).uncheck();
  await screenshots(page, "commit-mine");
  await ui.click("Commit 1 file");
  await expect.poll(() => bench.git("status", "--porcelain")).toBe("?? docs/");
  expect(subjects(bench)[0]).toBe("Shout the end");
});

test("a hover says why a line is as it is, in plain text, also below unsaved lines", async () => {
  const { bench, page, ui, pane, launch, statusIs } = await inRepository();
  const { turn, run_id } = await launch("Shout <b>two</b>");
  turn.say("I will [shout](https://example.invalid) <img src=x>.");
  turn.write("a.txt", shout("two"));
  turn.end();
  await statusIs("finished");
  const { sha } = await bench.api.call("editor::git::commit", { run_id, message: "Be loud" });
  await bench.exec("sed", "sed -i s/four/FOUR/ a.txt");
  await page.getByRole("option", { name: "sed" }).click();
  await shows(pane.getByRole("article", { name: "Command" }), "sed -i s/four/FOUR/ a.txt");
  await screenshots(page, "command");

  await ui.open("a.txt");
  await shows(pane.locator(".pane-header"), "First commit");
  expect(await page.locator(".author-mark").count()).toBe(2);
  await ui.append(1, "\nunsaved");
  const card = page.getByRole("tooltip");
  async function hover(word: string) {
    await page.mouse.move(0, 0);
    await card.waitFor({ state: "detached" });
    await ui.editor.getByText(word, { exact: true }).hover({ position: { x: 15, y: 10 } });
  }
  await hover("TWO");
  await shows(card, `Committed in ${sha?.slice(0, 7)} by Test`);
  expect(await card.locator("blockquote").allTextContents()).toEqual([
    "Shout <b>two</b>",
    "I will [shout](https://example.invalid) <img src=x>.",
    "Be loud",
  ]);
  await screenshots(page, "why");
  await hover("FOUR");
  await shows(card, "sed -i s/four/FOUR/ a.txt");
  await hover("six");
  await shows(card, "First commit");
});

test("a line that is older than the journal names the agent in its commit's note", async () => {
  const { bench, ui, pane } = await inRepository();
  const sessions = { s_11c3e1cdda522c: { agent_id: { tool: "claude", id: "c32", model: "" } } };
  const about = JSON.stringify({ schema_version: "authorship/3.0.0", prompts: {}, sessions });
  const note = `a.txt\n  s_11c3e1cdda522c::t_0123456789abcd 1\n---\n${about}`;
  bench.git("notes", "--ref=ai", "add", "-m", note);
  await ui.open("a.txt");
  await shows(pane.locator(".pane-header"), "Line by claude");
  await ui.press("ArrowDown");
  await shows(pane.locator(".pane-header"), "Line by Test");
});
