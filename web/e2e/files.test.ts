// Editing files: their bytes, their tabs, and content that is out to do harm.
import { once } from "node:events";
import { chmodSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { shows, start } from "./browser";

test.each([
  ["CRLF", "a\r\nb\r\n", "a!\r\nnew\r\nb\r\n"],
  ["mixed line ends", "a\nb\r\nc\n", "a!\nnew\nb\r\nc\n"],
  ["a lone CR", "a\nb\rc\n", "a!\nnew\nb\rc\n"],
  ["a lone CR among CRLF", "a\r\nb\rc\r\n", "a!\r\nnew\r\nb\rc\r\n"],
  ["a CR before a CRLF", "a\nb\r\r\nc\r\n", "a!\nnew\nb\r\r\nc\r\n"],
  ["a BOM and no final newline", "\xef\xbb\xbfa\nb", "\xef\xbb\xbfa!\nnew\nb"],
  ["Windows-1252", "a\ncaf\xe9\n", "a!\nnew\ncaf\xe9\n"],
])("a file with %s keeps the bytes that were not edited", async (_, before, after) => {
  const { bench, ui } = await start({ "a.txt": Buffer.from(before, "latin1") });
  await ui.open("a.txt");
  await ui.tabsAre("a.txt");
  await ui.append(1, "!\nnew");
  await ui.save();
  await ui.tabsAre("a.txt");
  expect(bench.read("a.txt", "latin1")).toBe(after);
});

test("a CRLF file merges, and can be converted to LF", async () => {
  const { bench, page, ui } = await start({ "a.txt": "a\r\nb\r\n" });
  await ui.open("a.txt");
  await ui.append(1, "!");
  bench.write("a.txt", "a\r\nB\r\n");
  await ui.save();
  await ui.click("Keep both and save");
  await ui.textIs("a!\nB\n");
  await ui.tabsAre("a.txt");
  expect(bench.read("a.txt")).toBe("a!\r\nB\r\n");

  await ui.click("CRLF");
  await page.getByRole("option", { name: "Save with line ends LF" }).click();
  await page.getByRole("button", { name: "LF", exact: true }).waitFor();
  expect(bench.read("a.txt")).toBe("a!\nB\n");
});

test("text that the encoding cannot hold can be saved as UTF-8", async () => {
  const { bench, ui } = await start({ "a.txt": Buffer.from("caf\xe9\n", "latin1") });
  await ui.open("a.txt");
  await ui.append(1, " 日本");
  await ui.save();
  await ui.click("Save as UTF-8");
  await expect.poll(() => bench.read("a.txt")).toBe("café 日本\n");
});

test("a recreated file gets its encoding and line ends back", async () => {
  const { bench, ui } = await start({ "a.txt": Buffer.from("caf\xe9\r\n", "latin1") });
  await ui.open("a.txt");
  await ui.append(1, "!");
  rmSync(bench.path("a.txt"));
  await ui.click("Recreate the file");
  await expect.poll(() => bench.read("a.txt", "latin1")).toBe("caf\xe9!\r\n");
});

test("a refused save says why, and keeps the text for another try", async () => {
  const { bench, ui } = await start({ "a.txt": "a\n" });
  await ui.open("a.txt");
  await ui.append(1, "!");
  chmodSync(bench.path("a.txt"), 0o444);
  await ui.save();
  await shows(ui.alert, "read-only");
  await ui.tabsAre("a.txt, unsaved, not saved");
  chmodSync(bench.path("a.txt"), 0o644);
  await ui.click("Try again");
  await expect.poll(() => bench.read("a.txt")).toBe("a!\n");
});

test("binary, read-only and oversized files say why they cannot be edited", async () => {
  const { bench, page, ui } = await start({
    "../home/.sidebench/config.toml": "max_file_bytes = 100\n",
    "image.png": Buffer.from([0x89, 0, 0, 1]),
    "locked.txt": "locked\n",
    "large.txt": "line\n".repeat(100),
  });
  chmodSync(bench.path("locked.txt"), 0o444);
  await ui.palette("image.png");
  await shows(ui.alert, "binary file");
  for (const [path, reason] of [
    ["locked.txt", "read-only"],
    ["large.txt", "max_file_bytes"],
  ]) {
    await ui.open(path);
    await shows(page.getByRole("note"), reason);
    await ui.append(1, "typed");
  }
  await ui.tabsAre("image.png", "locked.txt", "large.txt");
});

test("a symlink's tab follows changes to its target", async () => {
  const { bench, page, ui } = await start({ "real.txt": "old\n" });
  symlinkSync("real.txt", bench.path("link.txt"));
  await page.getByRole("treeitem", { name: "link.txt" }).click();
  await ui.textIs("old\n");
  bench.write("real.txt", "new\n");
  await ui.textIs("new\n");
});

test("the tab of a file that git ignores reloads too", async () => {
  const { bench, page, ui } = await start(
    { ".gitignore": "local.txt\n", "local.txt": "old\n" },
    { git: true },
  );
  await page.getByRole("treeitem", { name: "local.txt" }).click();
  await ui.textIs("old\n");
  bench.write("local.txt", "new\n");
  await ui.textIs("new\n");
});

test("a file inside an ignored folder is read again when its tab is shown", async () => {
  const files = { ".gitignore": "out\n", "out/log.txt": "old\n", "a.txt": "a\n" };
  const { bench, page, ui } = await start(files, { git: true });
  await page.getByRole("treeitem", { name: "out" }).click();
  await page.getByRole("treeitem", { name: "log.txt" }).click();
  await ui.textIs("old\n");
  await ui.open("a.txt");
  bench.write("out/log.txt", "new\n");
  await ui.press("Alt+[");
  await ui.textIs("new\n");
});

test("unsaved text follows a file that another program moves", async () => {
  const { bench, ui } = await start({ "a.txt": "a\n" });
  await ui.open("a.txt");
  await ui.append(1, " mine");
  renameSync(bench.path("a.txt"), bench.path("b.txt"));
  await ui.tabsAre("b.txt, unsaved");
  await ui.save();
  await expect.poll(() => bench.read("b.txt")).toBe("a mine\n");
});

test("discarding edits shows the disk, and undo brings back only those edits", async () => {
  const { bench, ui } = await start({ "a.txt": "a\nb\nc\n" });
  await ui.open("a.txt");
  await ui.append(1, " mine");
  bench.write("a.txt", "a\nb\nC\n");
  await ui.click("Discard mine");
  await ui.click("Discard");
  await ui.textIs("a\nb\nC\n");
  await ui.editor.press("ControlOrMeta+z");
  await ui.textIs("a mine\nb\nC\n");
});

test("closing a tab with unsaved text asks, and each answer is kept to", async () => {
  const { bench, page, ui } = await start({ "a.txt": "a\n" });
  await ui.open("a.txt");
  await ui.append(1, " dropped");
  await ui.press("Alt+w");
  await ui.click("Cancel");
  await ui.tabsAre("a.txt, unsaved");
  await ui.press("Alt+w");
  await ui.click("Don’t save");
  await expect
    .poll(async () => (await bench.api.call("editor::buffers::list", {})).buffers)
    .toEqual([]);
  await page.reload();
  await ui.connectionIs("Connected");
  await ui.tabsAre();

  await ui.open("a.txt");
  await ui.append(1, " kept");
  await ui.press("Alt+w", "Enter");
  await ui.tabsAre();
  expect(bench.read("a.txt")).toBe("a kept\n");
});

test("each tab has its own undo history, scroll position and indentation", async () => {
  const long = Array.from({ length: 400 }, (_, index) => `line ${index + 1}\n`).join("");
  const { page, ui } = await start({ "long.txt": long, "a.rs": "fn a() {\n\tb();\n}\n" });
  await ui.open("a.rs");
  await ui.editor.locator("span", { hasText: /^fn$/ }).waitFor();
  await ui.append(1, "\nc");
  await ui.textIs("fn a() {\n\tc\n\tb();\n}\n");
  await ui.palette("long.txt:300");
  await shows(page.getByRole("contentinfo"), "Ln 300, Col 1");
  await shows(ui.editor, "line 300");

  await ui.press("Alt+[", "ControlOrMeta+z", "ControlOrMeta+z");
  await ui.textIs("fn a() {\n\tb();\n}\n");
  await ui.press("Alt+]");
  await shows(ui.editor, "line 300");
});

test("hostile file names, file text and author names stay text", async () => {
  const name = `<img src=x onerror=alert(1)> "#?%&'.html`;
  const { bench, page, ui } = await start({ [name]: "<script>alert(1)</script>\n" }, { git: true });
  await page.getByRole("treeitem", { name }).click();
  await ui.textIs("<script>alert(1)</script>\n");
  await ui.tabsAre(name);

  bench.token = await bench.agentToken("<img src=y>");
  await bench.api.call("editor::edit", {
    path: name,
    edits: [{ old: "alert(1)", new: "<img src=z>" }],
  });
  for (const panel of ["Git", "Recent changes"]) {
    await ui.click(panel);
    await page.getByRole("option", { name }).click();
    await shows(page.getByRole("tabpanel"), "<img src=z>");
    expect(await page.locator("img[src], body script:not([type=module])").count()).toBe(0);
  }
  await shows(page.getByRole("complementary"), "<img src=y>");
});

test("the Markdown preview runs nothing and loads nothing", async () => {
  let connections = 0;
  const remote = createServer((_, response) => response.end()).on(
    "connection",
    () => connections++,
  );
  await once(remote.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void remote.close());
  const url = `http://127.0.0.1:${(remote.address() as AddressInfo).port}`;
  const markdown = [
    "# Title",
    `![tracker](${url}/a.png)`,
    `<img src="${url}/b.png" onerror="alert(1)"><iframe src="${url}"></iframe>`,
    `<style>@import "${url}/c.css";</style><script>alert(1)</script>`,
    "[script](javascript:alert(1)) and [next](b.md)",
  ];
  const { page, ui } = await start({ "docs/a.md": markdown.join("\n\n"), "docs/b.md": "b\n" });
  await ui.open("docs/a.md");
  await ui.press("Alt+v");
  await ui.append(1, " typed");
  const preview = page.getByRole("article", { name: "Preview" });
  await preview.getByRole("heading", { name: "Title typed" }).waitFor();

  await shows(preview, "tracker");
  expect(await preview.locator("img, iframe, style, script, a").count()).toBe(0);
  await preview.getByRole("link", { name: "next" }).click();
  await ui.textIs("b\n");
  expect(connections).toBe(0);
});
