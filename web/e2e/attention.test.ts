// The attention queue: each kind's remedy, dispositions, and the count in the title.
import { expect, test } from "vitest";
import { shows, textOf } from "./browser";
import { TEXT, withAgent } from "./with-agent";

async function queue() {
  const scene = await withAgent();
  const { bench, page, ui } = scene;
  const rows = page.getByRole("listbox", { name: "Attention" }).getByRole("option");
  const countIs = (count: number) =>
    expect.poll(async () => Number(/^\((\d+)\) /.exec(await page.title())?.[1] ?? 0)).toBe(count);
  return {
    ...{ ...scene, rows, countIs },
    state: page.getByRole("status", { name: "State" }),
    item: async () => (await bench.api.call("attention::list", { all: true })).items[0]!,
    async openFirst() {
      await countIs(1);
      await ui.press("Alt+i");
      await rows.first().click();
      await page.locator(".sheet:focus").waitFor();
    },
    async dropLine() {
      await bench.api.call("editor::save", { path: "a.txt", content: `mine\n${TEXT}` });
      bench.write("a.txt", `${TEXT}theirs\n`);
    },
  };
}

test("a conflict shows both sides and leads to its line", async () => {
  const { bench, page, ui, launch, pane, transcript, diskIs, openFirst } = await queue();
  const { turn } = await launch();
  turn.read("a.txt");
  await shows(transcript, "Read a.txt");
  await bench.api.call("editor::save", { path: "a.txt", content: "one\ntwo\nmine\nfour\n" });
  turn.write("a.txt", "ONE\ntwo\ntheirs\nfour\n");
  await diskIs("ONE\ntwo\nmine\nfour\n");
  await shows(transcript.getByRole("figure", { name: "Left out" }), "theirs");

  await openFirst();
  await shows(pane.getByRole("figure", { name: "Kept" }), "mine");
  await shows(pane.getByRole("figure", { name: "Left out" }), "theirs");
  await ui.click("Open the file");
  await shows(page.getByRole("contentinfo"), "Ln 3,");
});

test("lines that a repair joined are shown, and lead to their place", async () => {
  const { bench, page, ui, launch, pane, transcript, diskIs, openFirst } = await queue();
  const { turn } = await launch();
  turn.read("a.txt");
  await shows(transcript, "Read a.txt");
  await bench.api.call("editor::save", { path: "a.txt", content: "one\ntwo\nmine\nfour\n" });
  turn.write("a.txt", "one\ntheirs\nthree\nfour\n");
  await diskIs("one\ntheirs\nmine\nfour\n");
  await shows(transcript, "touch at a.txt:2");
  await ui.screenshot("repair-joined");

  await openFirst();
  await shows(pane.locator(".code"), "theirs\nmine");
  await ui.screenshot("joined");
  await ui.click("Open the file");
  await shows(page.getByRole("contentinfo"), "Ln 2,");
});

test("dropped lines are shown, and restored after a preview", async () => {
  const { page, ui, pane, dialog, diskIs, dropLine, openFirst, countIs } = await queue();
  await dropLine();
  await openFirst();
  expect(await textOf(pane.locator(".removed .code"))).toBe("mine");
  await ui.click("Restore…");
  await shows(dialog.locator(".added"), "mine");
  expect(await page.title()).toMatch(/^\(1\)/);
  await ui.click("Restore");
  await diskIs(`mine\n${TEXT}theirs\n`);
  await countIs(0);
  await shows(pane, "This is settled");
  await shows(page.getByRole("complementary"), "Nothing needs you");
});

test("a request is answered, and a failed run resumed, from the queue", async () => {
  const { ui, launch, nextTurn, pane, openFirst, countIs, statusIs } = await queue();
  const { turn } = await launch();
  const answer = turn.ask(turn.edit("a.txt", "new\n"));
  await openFirst();
  await shows(pane.locator(".added"), "new");
  await ui.click("Allow");
  expect(await answer).toBe("yes");
  await countIs(0);

  turn.crash("out of tokens");
  await openFirst();
  await shows(pane.getByRole("group", { name: "Standard error" }), "out of tokens");
  await ui.click("Resume");
  expect((await nextTurn()).prompt).toContain("Continue");
  await statusIs("running");
  await countIs(0);
});

test("a stuck run is cancelled from the queue", async () => {
  const { bench, ui, launch, pane, openFirst, countIs } = await queue();
  bench.write("../home/.sidebench/config.toml", "agent_stuck_s = 1\n");
  const settings = async () => (await bench.client.call("daemon::status", {})).settings;
  await expect.poll(settings).toMatchObject({ agent_stuck_s: 1 });
  const { run_id } = await launch();
  await openFirst();
  await shows(pane, "Stuck");
  await ui.click("Cancel the run");
  await countIs(0);
  const status = async () => (await bench.client.call("runs::get", { run_id })).status;
  await expect.poll(status).toBe("cancelled");
});

test("a disposition is set, revised and undone, and its history lists each step", async () => {
  const { page, ui, pane, dialog, rows, state, item, dropLine, openFirst, countIs } = await queue();
  await dropLine();
  await openFirst();
  await ui.press("a");
  await countIs(0);
  await shows(rows, "Acknowledged");

  await shows(state, "Acknowledged");
  await ui.press("x");
  await shows(dialog, "Say why it is expected");
  await page.keyboard.type("A rebase");
  await ui.click("Tomorrow");
  await ui.click("Save");
  await expect.poll(() => rows.count()).toBe(0);
  expect(new Date((await item()).until!).getHours()).toBe(9);
  await ui.click("Show hidden items");
  await expect.poll(() => textOf(rows)).toMatch(/Expected until .* A rebase/);

  await ui.click("Revise…");
  await dialog.getByRole("textbox", { name: "Note" }).fill("A long rebase");
  await ui.press("Enter");
  await shows(state, "A long rebase");
  await ui.click("Undo");
  await countIs(1);

  await shows(rows, "Dropped lines");
  await ui.press("Alt+i", "r");
  await shows(state, "Resolved");
  await expect
    .poll(() => textOf(pane.getByRole("list", { name: "History" }).getByRole("listitem")))
    .toMatch(/Resolved.*\n.*Open.*\n.*A long rebase\n.*A rebase\n.*Acknowledged/);
});

test("a disposition made elsewhere is not replaced unseen, and a snooze ends by itself", async () => {
  const { bench, ui, dialog, state, item, dropLine, openFirst, countIs } = await queue();
  await dropLine();
  await openFirst();
  const item_id = (await item()).id;
  await ui.press("s");
  await dialog.waitFor();
  await bench.client.call("attention::set", { item_id, state: "resolved", note: "By me" });
  await ui.click("Save");
  await shows(dialog.getByRole("alert"), "Resolved, “By me”");
  await ui.click("Save");
  await shows(state, "Snoozed until");

  const until = new Date(Date.now() + 2_000).toISOString();
  await bench.client.call("attention::set", { item_id, state: "snoozed", until });
  await countIs(0);
  await countIs(1);
  await shows(state, "Open");
});
