// The user types in the page while an agent, the official MCP client, saves the same file.
import { expect, test } from "vitest";
import { connectAgent } from "../../client/test/harness/agent";
import { shows, start } from "./browser";

async function share(path = "a.txt", text = "one\ntwo\nthree\n") {
  const { bench, page, ui } = await start({ [path]: text, "b.txt": "b\n" });
  const agent = await connectAgent(bench);
  await agent("editor_read", { path });
  await ui.open(path);
  const agentSaves = async (content: string) =>
    expect(await agent("editor_save", { path, content })).toMatchObject({ saved: true });
  const diskIs = (text: string) => expect.poll(() => bench.read(path)).toBe(text);
  return { bench, page, ui, agent, agentSaves, diskIs };
}

/** Both have changed line 3, the user also line 1 and the agent line 5, and the user has saved. */
async function clash() {
  const shared = await share("a.txt", "one\n\ntwo\n\nthree\n");
  await shared.ui.append(1, "!");
  await shared.ui.append(3, " mine");
  await shared.agentSaves("one\n\ntwo theirs\n\nTHREE\n");
  await shared.ui.save();
  await shared.page.getByRole("region", { name: "Conflict" }).waitFor();
  return shared;
}

test.each(["a.txt", ".env"])("changes to other lines of %s merge on save", async (path) => {
  const { ui, agentSaves, diskIs } = await share(path);
  await ui.append(1, " mine");
  await agentSaves("one\ntwo\nTHREE\n");

  await shows(ui.alert, "robot changed this file");
  await ui.tabsAre(`${path}, unsaved, changed on disk`);
  await ui.textIs("one mine\ntwo\nthree\n");

  await ui.save();
  await diskIs("one mine\ntwo\nTHREE\n");
  await ui.textIs("one mine\ntwo\nTHREE\n");
  await ui.tabsAre(path);
});

test.each(["a.txt", ".env"])("touching changes to %s are joined only once seen", async (path) => {
  const { bench, page, ui, agentSaves, diskIs } = await share(path);
  await ui.append(1, " mine");
  await agentSaves("one\nTWO\nthree\n");
  await (path === ".env" ? ui.click("Merge now") : ui.save());
  await shows(page.getByRole("figure", { name: "Both" }), "one mine\nTWO\n");
  await shows(page.getByRole("group", { name: "Clash" }).getByRole("button").first(), "Keep both");
  expect(bench.read(path)).toBe("one\nTWO\nthree\n");
  await ui.screenshot("save-touching");
  await ui.click("Keep both and save");
  await diskIs("one mine\nTWO\nthree\n");
  await ui.tabsAre(path);
});

test("the agent's stale save merges with what the person saved first", async () => {
  const { ui, agentSaves, diskIs } = await share();
  await ui.append(1, " mine");
  await ui.save();
  await diskIs("one mine\ntwo\nthree\n");
  await agentSaves("one\ntwo\nTHREE\n");
  await ui.textIs("one mine\ntwo\nTHREE\n");
});

test.each([
  ["Keep mine", "two mine\n"],
  ["Take theirs", "two theirs\n"],
  ["Keep both", "two mine\ntwo theirs\n"],
])("a change to the same line shows both sides: %s", async (choice, line) => {
  const { bench, page, ui, diskIs } = await clash();
  expect(await page.getByRole("figure", { name: "Yours" }).locator("pre").textContent()).toBe(
    "two mine\n",
  );
  expect(await page.getByRole("figure", { name: "Theirs" }).locator("pre").textContent()).toBe(
    "two theirs\n",
  );
  expect(bench.read("a.txt")).toBe("one\n\ntwo theirs\n\nTHREE\n");

  await ui.click(choice);
  await ui.click("Save the result");
  await diskIs(`one!\n\n${line}\nTHREE\n`);
  await ui.tabsAre("a.txt");
});

test("a result written by hand survives a reload, and merges with a still later change", async () => {
  const { page, ui, agentSaves, diskIs } = await clash();
  await ui.click("Keep mine");
  await page.getByLabel("Result").fill("two ours");
  await page.reload();
  await agentSaves("one\n\ntwo theirs\n\nTHREE\nfour\n");
  await ui.click("Save the result");
  await diskIs("one!\n\ntwo ours\n\nTHREE\nfour\n");
});

test("leaving a conflict unsettled keeps the text and overwrites nothing", async () => {
  const { bench, page, ui } = await clash();
  await ui.click("Back to my text");
  await ui.textIs("one!\n\ntwo mine\n\nthree\n");
  await ui.save();
  await page.getByRole("region", { name: "Conflict" }).waitFor();
  expect(bench.read("a.txt")).toBe("one\n\ntwo theirs\n\nTHREE\n");
});

test("unsaved text survives a reload, and still merges", async () => {
  const { page, ui, agentSaves, diskIs } = await share();
  await agentSaves("zero\none\ntwo\nthree\n");
  await ui.textIs("zero\none\ntwo\nthree\n");
  await ui.append(2, " mine");
  await page.reload();
  await agentSaves("zero\none\ntwo\nTHREE\n");
  await page.reload();

  await ui.textIs("zero\none mine\ntwo\nthree\n");
  await shows(ui.alert, "robot changed this file");
  await ui.save();
  await diskIs("zero\none mine\ntwo\nTHREE\n");
});

test("keys typed while a merging save is in flight are kept", async () => {
  const { page, ui, agentSaves, diskIs } = await share();
  await ui.append(1, " mine");
  await agentSaves("one\ntwo\nTHREE\n");
  let release = () => {};
  const held = new Promise<void>((resolve) => (release = resolve));
  await page.route("**/editor/save", (route) => held.then(() => route.continue()));
  // The request can leave before Ctrl is up again, and a key pressed then types nothing.
  await Promise.all([page.waitForRequest("**/editor/save"), ui.save()]);
  await page.keyboard.type(" and more");
  release();
  await diskIs("one mine\ntwo\nTHREE\n");
  await ui.textIs("one mine and more\ntwo\nTHREE\n");
  await ui.tabsAre("a.txt, unsaved");
  await ui.save();
  await diskIs("one mine and more\ntwo\nTHREE\n");
});

test("no key and no edit is lost while both write as fast as they can", async () => {
  const { ui, page, agent, diskIs } = await share();
  const rounds = Array.from({ length: 25 }, (_, round) => round);
  await ui.append(1, "");
  const typing = async () => {
    for (const round of rounds) {
      await page.keyboard.type(` ${round}`);
      await ui.save();
    }
  };
  const editing = async () => {
    for (const round of rounds) {
      const edits = [{ old: "three", new: `agent ${round}\nthree` }];
      await agent("editor_edit", { path: "a.txt", edits });
      await page.evaluate(() => new Promise(requestAnimationFrame));
    }
  };
  await Promise.all([typing(), editing()]);

  const both = `one ${rounds.join(" ")}\ntwo\n${rounds.map((round) => `agent ${round}\n`).join("")}three\n`;
  await diskIs(both);
  await ui.textIs(both);
  await ui.tabsAre("a.txt");
});

test("a clean tab reloads, keeps its cursor, and undo spares the agent's change", async () => {
  const { page, ui, agent } = await share();
  await ui.append(3, "!");
  await ui.save();
  await ui.tabsAre("a.txt");
  await agent("editor_edit", { path: "a.txt", edits: [{ old: "one", new: "zero\none" }] });
  await ui.textIs("zero\none\ntwo\nthree!\n");
  await shows(page.getByRole("contentinfo"), "Ln 4, Col 7");

  await ui.press("ControlOrMeta+z", "ControlOrMeta+z");
  await ui.textIs("zero\none\ntwo\nthree\n");
});

test("the held-back change can be seen, and merged without saving", async () => {
  const { bench, page, ui, agentSaves } = await share();
  await ui.append(1, " mine");
  await agentSaves("one\ntwo\nTHREE\n");
  await ui.click("See the change");
  await shows(page.getByLabel("After"), "THREE");
  await ui.press("Alt+w");
  await ui.click("Merge now");
  await ui.textIs("one mine\ntwo\nTHREE\n");
  expect(bench.read("a.txt")).toBe("one\ntwo\nTHREE\n");
});

test("undoing the last unsaved edit lets the held-back change in", async () => {
  const { ui, agentSaves } = await share();
  await ui.append(1, "!");
  await agentSaves("one\ntwo\nTHREE\n");
  await ui.tabsAre("a.txt, unsaved, changed on disk");
  await ui.press("ControlOrMeta+z");
  await ui.textIs("one\ntwo\nTHREE\n");
  await ui.tabsAre("a.txt");
});

test("a file that the agent opens gets a tab, and the person types on undisturbed", async () => {
  const { page, ui, agent } = await share();
  await ui.append(1, " be");
  await agent("editor_open", { path: "b.txt" });
  await ui.tabsAre("a.txt, unsaved", "b.txt");
  await page.keyboard.type("fore");
  await ui.textIs("one before\ntwo\nthree\n");
});

test("unsaved text outlasts the agent closing its tab, and follows a move", async () => {
  const { bench, page, ui, agent } = await share();
  await agent("editor_open", { path: "b.txt" });
  await ui.tabsAre("a.txt", "b.txt");
  await ui.append(1, " mine");
  await bench.api.call("editor::buffers::close", { path: "a.txt" });
  await bench.api.call("editor::buffers::close", { path: "b.txt" });
  await ui.tabsAre("a.txt, unsaved");

  await agent("editor_move", { from: "a.txt", to: "src/c.txt" });
  await ui.tabsAre("c.txt, unsaved");
  await page.reload();
  await ui.textIs("one mine\ntwo\nthree\n");
  await ui.save();
  await expect.poll(() => bench.read("src/c.txt")).toBe("one mine\ntwo\nthree\n");
  expect(bench.read("a.txt")).toBeNull();
});

test("unsaved text outlasts the agent deleting the file, and can recreate it", async () => {
  const { page, ui, agent, diskIs } = await share();
  await ui.append(1, " mine");
  await agent("editor_delete", { path: "a.txt" });
  await shows(ui.alert, "robot deleted this file");
  await page.reload();
  await ui.click("Recreate the file");
  await diskIs("one mine\ntwo\nthree\n");
  await ui.tabsAre("a.txt");
});

test("recent changes name the agent and show its patch", async () => {
  const { page, ui, agentSaves } = await share();
  await ui.press("ControlOrMeta+Shift+h");
  await agentSaves("one\nTWO\nthree\n");
  await page.getByRole("option", { name: /a\.txt.*robot modified/ }).click();
  await shows(page.getByRole("table", { name: "Diff" }).locator(".added"), "TWO");

  await ui.press("Alt+t");
  await page.getByRole("listbox", { name: "Timeline" }).getByRole("option").first().click();
  await ui.reload();
  for (const name of ["a.txt, timeline", "a.txt, change"]) {
    await page.getByRole("tab", { name }).click();
    await shows(page.getByRole("table", { name: "Diff" }).locator(".added"), "TWO");
  }
});

test("each agent has a colour of its own, which a reload keeps", async () => {
  const { bench, page, ui, agentSaves } = await share();
  const colours = () =>
    page
      .locator("aside .author")
      .evaluateAll((all) => all.map((name) => getComputedStyle(name).color));
  await ui.click("Recent changes");
  await agentSaves("changed\n");
  await expect.poll(colours).toHaveLength(1);
  await (
    await connectAgent(bench, "second")
  )("editor_create", { path: "c.txt" });
  await expect.poll(colours).toHaveLength(2);
  const before = await colours();
  expect(before[0]).not.toBe(before[1]);

  await page.reload();
  await ui.click("Recent changes");
  await expect.poll(colours).toEqual(before);
});
