// Unsaved text reaches the right file, whatever happens to the file or to the save.
import { chmodSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { DAEMON_DOWN, shows, start, textOf } from "./browser";

const TEXT = "one\n\ntwo\n\nthree\n";

async function typing() {
  const { bench, page, ui } = await start({ "d.txt": TEXT }, { expected: DAEMON_DOWN });
  await ui.open("d.txt");
  await ui.append(3, " mine");
  const diskIs = (text: string, path = "d.txt") => expect.poll(() => bench.read(path)).toBe(text);
  return { bench, page, ui, diskIs };
}

test("it stays out of a backup, and follows a move that the page saw or missed", async () => {
  const { bench, page, ui, diskIs } = await typing();
  await bench.exec("mover", "mv d.txt d.txt.orig");
  await ui.tabsAre("d.txt.orig, unsaved");
  await bench.exec("mover", "sed s/one/ONE/ d.txt.orig > d.txt");
  await ui.tabsAre("d.txt, unsaved, changed on disk");
  await bench.exec("mover", "mv d.txt d.txt.bak; sed s/ONE/1/ d.txt.bak > d.txt");
  await ui.save();
  await diskIs("1\n\ntwo mine\n\nthree\n");
  expect(bench.read("d.txt.orig")).toBe(TEXT);
  await ui.tabsAre("d.txt");

  await ui.append(1, "st");
  // The page's clock stops, so that a busy machine cannot outlast the save's wait.
  await page.evaluate(() => {
    const now = performance.now();
    performance.now = () => now;
  });
  await bench.exec("mover", "mv d.txt d.txt.old");
  await ui.tabsAre("d.txt.old, unsaved");
  await ui.save();
  await bench.exec("mover", "sed s/mine/ours/ d.txt.old > d.txt");
  await diskIs("1st\n\ntwo ours\n\nthree\n");
  expect(bench.read("d.txt.old")).toBe("1\n\ntwo mine\n\nthree\n");
  await ui.tabsAre("d.txt");

  await ui.append(3, "!");
  await bench.exec("mover", "mv d.txt e.txt; sed -i s/three/3/ e.txt");
  await ui.tabsAre("e.txt, unsaved, changed on disk");

  const url = page.url();
  await page.goto("about:blank");
  await bench.exec("mover", "mkdir src; mv e.txt src/f.txt; echo four >> src/f.txt");
  await bench.exec("mover", "mv src lib");
  await ui.visit(url);
  await ui.tabsAre("f.txt, unsaved, changed on disk");
  await ui.save();
  await diskIs("1st\n\ntwo ours!\n\n3\nfour\n", "lib/f.txt");
});

test("a conflict keeps a result that was typed, and the line ends that were asked for", async () => {
  const { bench, page, ui, diskIs } = await typing();
  async function writeResult(result: string) {
    await ui.save();
    await ui.click("Keep mine");
    await page.getByLabel("Result").fill(result);
  }
  const theirs = "zero\none\n\ntwo theirs\n\nthree\n";
  bench.write("d.txt", theirs);
  await writeResult("two ours");
  await ui.click("Back to my text");
  await ui.screenshot("conflict-leave");
  await ui.click("Put it in my text");
  await ui.textIs("one\n\ntwo ours\n\nthree\n");

  await writeResult("two of us");
  bench.write("d.txt", TEXT);
  await ui.textIs("one\n\ntwo of us\n\nthree\n");
  await shows(page.getByRole("log", { name: "Notices" }), "The result that you wrote");

  await bench.api.call("editor::save", { path: "d.txt", content: theirs });
  await shows(ui.alert, "You changed this file outside this tab.");
  await ui.palette(">save with line ends crlf");
  await shows(ui.alert, "will be saved with CRLF");
  await ui.screenshot("conflict-crlf");
  await page.reload();
  await ui.click("Keep mine");
  await ui.click("Save the result");
  await diskIs("zero\r\none\r\n\r\ntwo of us\r\n\r\nthree\r\n");
});

test("a save whose answer was cut off does not clash with itself", async () => {
  const { bench, page, ui, diskIs } = await typing();
  bench.write("d.txt", TEXT.replace("three", "THREE"));
  await shows(ui.alert, "changed this file");
  await page.route(
    "**/editor/save",
    async (route) => {
      await route.fetch();
      await bench.stop();
      await route.abort();
    },
    { times: 1 },
  );
  await ui.save();
  await shows(ui.alert, "This may not be saved. The daemon did not answer.");
  await ui.append(3, " too");
  await page.goto("about:blank");
  await bench.serve();
  await page.goBack();
  await ui.textIs("one\n\ntwo mine too\n\nthree\n");
  await ui.save();
  await diskIs("one\n\ntwo mine too\n\nTHREE\n");
  await ui.tabsAre("d.txt");

  await bench.stop();
  await ui.append(3, "!");
  await ui.save();
  await ui.palette(">redo");
  const notices = page.getByRole("log", { name: "Notices" });
  await shows(notices, "The daemon did not answer. Start it with sidebench open.");
  await ui.screenshot("daemon-down");
  await bench.serve();
  await page.getByRole("status", { name: "Connection" }).click();
  await shows(ui.alert, "Not saved. The connection to the daemon was interrupted");
  expect(await textOf(notices)).not.toContain("did not answer");
  await ui.screenshot("daemon-back");
  await ui.click("Try again");
  await diskIs("one\n\ntwo mine too!\n\nTHREE\n");
});

test("a recreated script can be run, and a guessed encoding is confirmed once", async () => {
  const { bench, page, ui } = await start({
    "run.sh": "true\n",
    "old.txt": Buffer.from("caf\xe9\n", "latin1"),
  });
  chmodSync(bench.path("run.sh"), 0o755);
  await ui.open("run.sh");
  await ui.append(1, " # mine");
  await page.getByRole("treeitem", { name: "run.sh" }).click({ button: "right" });
  await page.getByRole("menuitem", { name: "Delete" }).click();
  await ui.click("Delete");
  await shows(ui.alert, "You deleted this file.");
  await ui.click("Recreate the file");
  await ui.tabsAre("run.sh");
  expect(statSync(bench.path("run.sh")).mode & 0o111).toBe(0o111);

  await ui.open("old.txt");
  await ui.append(1, " é");
  await ui.save();
  await shows(ui.alert, "could mix two encodings. If the rest of the file reads right");
  await ui.screenshot("encoding");
  await ui.click("Save as Windows-1252");
  await ui.tabsAre("run.sh", "old.txt");
  await ui.append(1, "è");
  await ui.save();
  await expect.poll(() => bench.read("old.txt", "latin1")).toBe("caf\xe9 \xe9\xe8\n");
});
