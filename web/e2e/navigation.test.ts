// Getting around: quick open, commands, search and the file tree.
import { existsSync } from "node:fs";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { shows, start, textOf } from "./browser";

const FILES = {
  "src/main.rs": "fn main() {\n    // 😀 Needle\n}\n",
  "src/😀/parser.rs": "needle(1)\n",
  "notes.txt": "a needle\n",
};

function treeIs(page: Page, ...names: string[]) {
  return expect.poll(() => page.getByRole("treeitem").allTextContents()).toEqual(names);
}

test("quick open marks the matched letters and goes to a line", async () => {
  const { page, ui } = await start(FILES);
  await page.getByRole("button", { name: /^Open a file/ }).click();
  await page.keyboard.type("parser");
  const marks = page.getByRole("option").locator("mark");
  await expect.poll(async () => (await marks.allTextContents()).join("")).toBe("parser");
  await ui.press("Escape");

  await ui.palette("mnrs:2:5");
  await ui.tabsAre("main.rs");
  await shows(page.getByRole("contentinfo"), "Ln 2, Col 5");
});

test("the theme follows the system until a command changes it", async () => {
  const { page, ui } = await start(FILES);
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  expect(await background()).not.toBe(light);
  await ui.palette(">theme");
  await expect.poll(background).toBe(light);
  await page.reload();
  await expect.poll(background).toBe(light);
});

test("search filters, follows the disk, explains a bad pattern and selects the match", async () => {
  const { bench, page, ui } = await start(FILES);
  const summary = page.getByRole("status", { name: "Matches" });
  await ui.press("ControlOrMeta+Shift+f");
  await page.getByLabel("Search for").fill("needle(");
  await shows(summary, "1 line in 1 file");
  await ui.click("Regular expression");
  await shows(ui.alert, "unclosed group");

  await page.getByLabel("Search for").fill("needle");
  await shows(summary, "3 lines in 3 files");
  bench.write("more.txt", "needle\n");
  await shows(summary, "4 lines in 4 files");
  await page.getByLabel("Files to include").fill("*.rs");
  await shows(summary, "2 lines in 2 files");
  await ui.click("Match case");
  await page.getByLabel("Search for").fill("Needle");
  await expect.poll(() => textOf(page.getByRole("listbox").locator("mark"))).toBe("Needle");

  await ui.press("ArrowDown", "ArrowDown", "Enter");
  await shows(page.getByRole("contentinfo"), "(6 selected)");
  await page.keyboard.type("pin");
  await ui.textIs("fn main() {\n    // 😀 pin\n}\n");
});

test("find in a file selects the next match", async () => {
  const { page, ui } = await start(FILES);
  await ui.open("src/main.rs");
  await ui.press("ControlOrMeta+f");
  await page.keyboard.type("needle");
  await ui.press("Enter");
  await shows(page.getByRole("contentinfo"), "(6 selected)");
});

test("the tree is walked with the keyboard, and its open folders are shared", async () => {
  const { bench, page, ui } = await start(FILES);
  await treeIs(page, "src", "notes.txt");
  await ui.press("ControlOrMeta+Shift+e", "ArrowRight");
  await treeIs(page, "src", "😀", "main.rs", "notes.txt");
  await ui.press("m", "Enter");
  await ui.tabsAre("main.rs");
  expect((await bench.api.call("editor::workspace::get", {})).expanded).toEqual(["src"]);

  await bench.api.call("editor::tree", { expand: ["src/😀"] });
  await treeIs(page, "src", "😀", "parser.rs", "main.rs", "notes.txt");
  await ui.press("ControlOrMeta+Shift+e", "ArrowLeft", "ArrowLeft");
  await treeIs(page, "src", "notes.txt");
});

test("files and folders are created, renamed and deleted from the tree", async () => {
  const { bench, page, ui } = await start({ "a.txt": "a\n" });
  const submit = async (path: string) => {
    await page.getByLabel("Path").fill(path);
    await ui.press("Enter");
  };
  await ui.click("New folder");
  await submit("docs");
  await treeIs(page, "docs", "a.txt");
  await ui.click("New file");
  await submit("a.txt");
  await shows(ui.alert, "exists");
  await submit("docs/new.md");
  await treeIs(page, "docs", "new.md", "a.txt");
  await ui.append(1, "unsaved");

  await page.getByRole("treeitem", { name: "docs" }).click({ button: "right" });
  await page.getByRole("menuitem", { name: "Rename" }).click();
  await submit("guide");
  await treeIs(page, "guide", "new.md", "a.txt");
  await ui.save();
  await expect.poll(() => bench.read("guide/new.md")).toBe("unsaved");
  await ui.tabsAre("new.md");

  await ui.press("ControlOrMeta+Shift+e", "Home", "Delete", "Escape");
  expect(existsSync(bench.path("guide"))).toBe(true);
  await ui.press("Delete");
  await ui.click("Delete");
  await treeIs(page, "a.txt");
  await ui.tabsAre();
  expect(existsSync(bench.path("guide"))).toBe(false);
});

test("in a narrow window the side panel gives way to the file", async () => {
  const { page, ui } = await start(FILES);
  await page.setViewportSize({ width: 420, height: 700 });
  await page.getByRole("treeitem", { name: "notes.txt" }).click();
  await page.getByRole("complementary").waitFor({ state: "detached" });
  await ui.textIs("a needle\n");
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(420);

  await ui.press("ControlOrMeta+Shift+e");
  await page.getByRole("tree").and(page.locator(":focus")).waitFor();
  await ui.press("Escape");
  await page.getByRole("complementary").waitFor({ state: "detached" });
  await ui.editor.and(page.locator(":focus")).waitFor();
});

test("a hit is selected below unsaved text, and far into a long line", async () => {
  const { bench, page, ui } = await start({
    "a.txt": `one\nneedle\n${"😀x".repeat(3000)} pin end\n`,
  });
  async function replaceHit(pattern: string, text: string) {
    await ui.press("ControlOrMeta+Shift+f");
    await page.getByLabel("Search for").fill(pattern);
    await page.getByRole("listbox").locator("mark", { hasText: pattern }).click();
    await shows(page.getByRole("contentinfo"), `(${pattern.length} selected)`);
    await page.keyboard.type(text);
  }
  await ui.open("a.txt");
  await ui.append(1, "\nnew\nlines");
  await replaceHit("needle", "1");
  await replaceHit("pin", "2");
  await ui.save();
  await expect
    .poll(() => bench.read("a.txt"))
    .toBe(`one\nnew\nlines\n1\n${"😀x".repeat(3000)} 2 end\n`);
});

test("quick open takes a path however it is written, and a rename takes a folder", async () => {
  const { bench, page, ui } = await start(
    { ".gitignore": "out/\n", "out/o.js": "", "@types/x.ts": "", "src/x.py": "", "y.py": "" },
    { git: true },
  );
  for (const path of ["./src/x.py", bench.path("y.py"), "@types/x", "out/o.js"]) {
    await ui.palette(path);
  }
  await ui.tabsAre("x.py", "y.py", "x.ts", "o.js");

  await page.getByRole("treeitem", { name: "y.py" }).click({ button: "right" });
  await page.getByRole("menuitem", { name: "Rename" }).click();
  await page.getByLabel("Path").fill("legal/");
  await ui.press("Enter");
  await expect.poll(() => bench.read("legal/y.py")).toBe("");
});

test("a link in a preview leads to a section or a line", async () => {
  const links = "[down](#the-end-1) [line](src/main.rs#L2)";
  const text = `${links}\n\n## The end\n\n${"text\n\n".repeat(60)}## The *end*!\n`;
  const { page, ui } = await start({ ...FILES, "a.md": text, "b.md": "[over](a.md#the-end-1)\n" });
  const preview = page.getByRole("article", { name: "Preview" });
  const scrolled = () => expect.poll(() => preview.evaluate(({ scrollTop }) => scrollTop));
  await ui.open("b.md");
  await ui.press("Alt+v");
  await preview.getByRole("link", { name: "over" }).click();
  await scrolled().toBeGreaterThan(1000);
  await ui.screenshot("section");
  await preview.evaluate((article) => article.scrollTo(0, 0));
  await preview.getByRole("link", { name: "down" }).click();
  await scrolled().toBeGreaterThan(1000);
  await preview.getByRole("link", { name: "line" }).click();
  await shows(page.getByRole("contentinfo"), "Ln 2, Col 1");
});
