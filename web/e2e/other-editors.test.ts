// The page beside other editors: who is at work where, their agent panels, and their stale saves.
import type { Locator } from "playwright-core";
import { expect, test } from "vitest";
import { promptFromPanel } from "../../client/test/harness/agent-panel";
import { unsavedPaths } from "../../client/test/harness/presence";
import { DAEMON_DOWN, newProfile, shows, signInLink, start, Ui } from "./browser";
import { TEXT, withAgent } from "./with-agent";

const ELSEWHERE = "You have unsaved text in this file, in another editor or window";

function marksOn(target: Locator) {
  const marks = target.getByRole("img");
  return expect.poll(() => marks.evaluateAll((all) => all.map((mark) => mark.ariaLabel).join()));
}

test("a conversation in another editor is marked on its files, is cancelled here, and has a link to its review", async () => {
  const files = { "a.txt": TEXT, "b.txt": TEXT, "c.txt": TEXT, "src/deep/d.txt": TEXT };
  const { bench, page, ui, nextTurn, pane, transcript, followUp, statusIs } = await withAgent(
    files,
    undefined,
    true,
  );
  const row = (name: string) => page.getByRole("treeitem", { name, exact: true });
  const tab = (name: string) => page.getByRole("tab", { name });
  for (const path of ["c.txt", "b.txt", "a.txt"]) await ui.open(path);
  await promptFromPanel(bench, "robot", "Tidy up");
  const turn = await nextTurn();
  turn.read("b.txt");
  turn.write("a.txt", `${TEXT}five\n`);
  turn.write("src/deep/d.txt", "new\n");
  await marksOn(row("a.txt")).toBe("robot is writing this file: Tidy up");
  await marksOn(tab("b.txt")).toBe("robot is reading this file: Tidy up");
  await marksOn(row("src")).toBe("robot is writing in this folder: Tidy up");
  await marksOn(row("c.txt")).toBe("");

  // An event about presence leads to no request, once those of the writes have died down.
  const requests: string[] = [];
  page.on("request", (request) => requests.push(request.url()));
  async function requestsForTwoEvents() {
    requests.length = 0;
    for (const paths of [[], ["c.txt"]]) {
      await bench.api.call("editor::unsaved", { editor_id: "other", paths });
      await marksOn(tab("c.txt")).toBe(paths.length > 0 ? ELSEWHERE : "");
    }
    return requests;
  }
  await expect.poll(requestsForTwoEvents).toEqual([]);
  await ui.screenshot("presence");
  await row("src").click();
  await marksOn(row("deep")).toContain("in this folder");
  await marksOn(row("src")).toBe("");

  const [{ id }] = (await bench.api.call("runs::list", {})).runs;
  // The language server's link has to work in a browser that has never signed in.
  const link = (await signInLink(bench)).replace("#", `&run=${id}&view=review#`);
  const linked = await new Ui(await (await newProfile(bench)).newPage()).visit(link);
  await shows(linked.page.getByRole("tab", { selected: true }), "review");
  await shows(linked.page.getByRole("tabpanel"), "five");
  await linked.screenshot("proxied-review");
  await linked.page.close();

  await ui.visit(`${page.url()}&run=${id}`);
  await shows(transcript, "Read b.txt");
  await shows(pane, "in your editor's agent panel");
  expect(await followUp.count()).toBe(0);
  await marksOn(tab("a.txt")).toContain("writing");
  await ui.screenshot("proxied");
  await ui.click("Cancel");
  await statusIs("cancelled");
  await marksOn(tab("a.txt")).toBe("");
});

test("a window reports its unsaved files until it saves or closes, and only others mark them", async () => {
  const { bench, page, ui } = await start({ "a.txt": TEXT }, { expected: DAEMON_DOWN });
  const unsaved = () => expect.poll(() => unsavedPaths(bench.api));
  await ui.open("a.txt");
  const other = await ui.anotherTab();
  await other.append(1, "!");
  await marksOn(page.getByRole("tab")).toBe(ELSEWHERE);
  await marksOn(other.page.getByRole("tab")).toBe("");
  await other.save();
  await unsaved().toEqual([]);

  await other.append(1, "!");
  await unsaved().toEqual(["a.txt"]);
  await bench.stop();
  await marksOn(page.getByRole("tab")).toBe("");
  await bench.serve();
  await unsaved().toEqual(["a.txt"]);
  // The first window would take the closed one's text over if it got the focus.
  await page.close();
  await other.page.close({ runBeforeUnload: true });
  await unsaved().toEqual([]);
});

test("a conflict from the person's stale save keeps their line, and leads to it and to the save", async () => {
  const { bench, page, ui } = await start({ "a.txt": TEXT });
  const pane = page.getByRole("tabpanel");
  await bench.exec("robot", "printf 'ONE\\ntwo\\ntheirs\\nfour\\n' > a.txt");
  const content = "one\ntwo\nmine\nfour\n";
  bench.write("a.txt", content);
  await bench.api.call("journal::saved", { path: "a.txt", buffer: { content, base: TEXT } });
  await ui.press("Alt+i");
  const item = page.getByRole("option", { name: "You and robot changed the same lines" });
  await item.click();
  await shows(pane.getByRole("figure", { name: "Kept" }), "mine");
  await shows(pane.getByRole("figure", { name: "Left out" }), "theirs");
  expect(await pane.textContent()).not.toMatch(/earlier|agent/);
  await ui.screenshot("stale-save");
  await ui.click("Open the file");
  await ui.textIs("ONE\ntwo\nmine\nfour\n");
  await shows(page.getByRole("contentinfo"), "Ln 3,");
  await item.click();
  await ui.click("See the change");
  await shows(pane, "You modified this file");
  await ui.screenshot("stale-save-change");
});
