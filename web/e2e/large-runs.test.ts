// What the page renders and asks for stays bounded, however many files a run changes.
import type { Locator, Page } from "playwright-core";
import { expect, test } from "vitest";
import type { Files } from "../../client/test/harness/bench";
import { shows, start } from "./browser";
import { withAgent } from "./with-agent";

const nameOf = (file: number) => `src/f${String(file).padStart(3, "0")}.txt`;

async function afterLargeRun() {
  const files: Files = {};
  for (let file = 1; file <= 130; file++) files[nameOf(file)] = `${file}\nold\n`;
  const { bench, page, ui } = await start(files, { git: true });
  await bench.exec("sed", "sed -i s/old/new/ src/*");
  return { bench, page, ui, dialog: page.getByRole("dialog") };
}

/** Waits until just the files from `first` to `last` are rendered. */
function showsFiles(list: Locator, first: number, last: number) {
  const expected = Array.from({ length: last - first + 1 }, (_, at) => nameOf(first + at));
  const sections = list.locator("section");
  return expect
    .poll(() => sections.evaluateAll((all) => all.map((section) => section.ariaLabel)))
    .toEqual(expected);
}

test("a large run is shown a page at a time, and is undone as a whole", async () => {
  const { bench, page, ui, dialog } = await afterLargeRun();
  const review = page.getByRole("group", { name: "Review" });
  const current = review.locator("section:has([aria-current=true])");
  const currentIs = (file: number) =>
    expect.poll(() => current.getAttribute("aria-label")).toBe(nameOf(file));
  await ui.press("Alt+l");
  await page.getByRole("option", { name: "sed" }).click();
  await page.getByRole("button", { name: /^Review/ }).click();
  await showsFiles(review, 1, 30);

  // The keys act on a hunk of the page that is shown, and lead on to other pages.
  await ui.click("Next files");
  await showsFiles(review, 31, 60);
  await currentIs(31);
  await ui.press("k");
  await shows(page.getByRole("status", { name: "Progress" }), "129 hunks to review, 1 kept");
  await ui.screenshot("review-pages");
  await ui.press("ArrowUp", "ArrowUp");
  await showsFiles(review, 1, 30);
  await currentIs(30);
  await page.getByRole("combobox", { name: "Files shown" }).selectOption({ index: 4 });
  await showsFiles(review, 121, 130);

  await ui.press("ControlOrMeta+Shift+g");
  const byAuthor = page.getByRole("region", { name: "Uncommitted work by author" });
  await ui.click("125 more files");
  await expect.poll(() => byAuthor.locator(".file").count()).toBe(50);
  await byAuthor.getByRole("button", { name: "Next files" }).click();
  await shows(byAuthor.locator(".file"), "f051.txt");
  await ui.screenshot("by-author-pages");

  await ui.click("Commit this run…");
  await showsFiles(dialog, 1, 30);
  await dialog.getByRole("checkbox", { name: `All of ${nameOf(1)}` }).uncheck();
  await dialog.getByRole("button", { name: "Next files" }).click();
  await showsFiles(dialog, 31, 60);
  await shows(dialog, "Commit 129 hunks");
  await ui.screenshot("commit-pages");
  await ui.press("Escape");

  await ui.click("Undo the rest…");
  await dialog.getByRole("combobox", { name: "Files shown" }).selectOption({ index: 2 });
  await showsFiles(dialog, 102, 130);
  await ui.screenshot("undo-pages");
  await dialog.getByRole("button", { name: "Previous files" }).click();
  await showsFiles(dialog, 52, 101);
  await ui.press("ControlOrMeta+Enter");
  await expect.poll(() => bench.git("status", "--short")).toBe(` M ${nameOf(31)}`);
});

test("a comment stays with its line while another page is shown", async () => {
  const { page, ui, launch, statusIs } = await withAgent({ [nameOf(1)]: "old\n" });
  const { turn } = await launch();
  for (let file = 1; file <= 31; file++) turn.write(nameOf(file), "new\n");
  turn.end();
  await statusIs("finished");
  await page.getByRole("button", { name: /^Review/ }).click();
  const review = page.getByRole("group", { name: "Review" });
  await shows(page.getByRole("navigation", { name: "Pages of files" }), "31 files");

  await ui.press("c");
  await review.getByRole("textbox").fill("Why?");
  await ui.press("Escape");
  await ui.click("Next files");
  await showsFiles(review, 31, 31);
  expect(await review.getByRole("textbox").count()).toBe(0);
  await ui.press("ArrowUp");
  const comment = review.getByRole("region", { name: nameOf(1) }).getByRole("textbox");
  expect(await comment.inputValue()).toBe("Why?");
});

/** The path of each request for blame, from now on. */
function recordBlame(page: Page): string[] {
  const paths: string[] = [];
  page.on("request", (request) => {
    if (request.url().endsWith("/journal/blame")) paths.push(request.postDataJSON().path);
  });
  return paths;
}

test("blame is asked for only when the file that is shown, or its credits, changed", async () => {
  const { bench, page, ui } = await start({ "hidden.txt": "one\n", "shown.txt": "one\n" });
  const asked = recordBlame(page);
  const authorIs = (name: string) => shows(page.getByRole("tabpanel").locator("header"), name);
  await ui.open("hidden.txt");
  await ui.open("shown.txt");
  await expect.poll(() => asked).toContain("shown.txt");
  asked.length = 0;

  async function creditToPerson(path: string) {
    const { changes } = await bench.api.call("journal::log", { path });
    await bench.api.call("journal::assign", { change_ids: [changes[0].id] });
  }
  await bench.exec("stranger", "echo two > hidden.txt; echo new > other.txt");
  await creditToPerson("other.txt");
  // Events come in order, so the page has had them all when it shows this file.
  bench.write("last.txt", "");
  await page.getByRole("treeitem", { name: "last.txt" }).waitFor();
  expect(asked).toEqual([]);

  await bench.exec("robot", "echo two > new.tmp; mv new.tmp shown.txt");
  await authorIs("robot");
  await creditToPerson("shown.txt");
  await authorIs("You");
  expect(new Set(asked)).toEqual(new Set(["shown.txt"]));

  await ui.open("hidden.txt");
  await authorIs("stranger");
});
