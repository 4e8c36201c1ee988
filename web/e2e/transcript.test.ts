// A run's transcript: live, long, hostile, and with a repair in it.
import { expect, test } from "vitest";
import { outputOf } from "../../client/test/harness/scripted-agent";
import { shows, textOf } from "./browser";
import { TEXT, withAgent } from "./with-agent";

test("text, thoughts, plans, tool calls and usage appear as they happen", async () => {
  const { ui, launch, pane, transcript, statusIs } = await withAgent();
  const { turn } = await launch();
  turn.think("Let me see.");
  turn.plan({ Test: "in_progress", Fix: "pending" });
  turn.say("I will **te");
  await shows(transcript, "I will **te");
  turn.say("st** [it](a.txt:3).");
  await shows(transcript.locator("strong"), "test");
  expect(await textOf(transcript)).not.toContain("Let me see.");
  await ui.click("Thought");
  await shows(transcript, "Let me see.");

  const finish = turn.tool({ title: "npm test", kind: "execute" });
  const call = transcript.getByRole("group", { name: "Tool: npm test" });
  await call.locator(".spinning").waitFor();
  finish({ status: "failed", content: outputOf("\x1b[31m1 test failed\x1b[0m") });
  await expect
    .poll(() => textOf(call.getByRole("group", { name: "Output" })))
    .toBe("1 test failed");

  turn.write("a.txt", "one\nTWO\nthree\nfour\n");
  turn.plan({ Test: "completed", Fix: "completed" });
  turn.update("usage_update", {
    used: 12_000,
    size: 200_000,
    cost: { amount: 0.5, currency: "USD" },
  });
  turn.end();
  await statusIs("finished");
  await shows(transcript.locator(".added"), "TWO");
  await expect.poll(() => transcript.getByRole("img", { name: "Done" }).count()).toBe(2);
  expect(await transcript.getByRole("list", { name: "Plan" }).count()).toBe(1);
  await shows(pane, "12K of 200K tokens · 0.50 USD");
  await transcript.getByRole("link", { name: "it", exact: true }).click();
  await ui.textIs("one\nTWO\nthree\nfour\n");
  await shows(ui.page.getByRole("contentinfo"), "Ln 3, Col 1");
});

test("a long transcript renders a part, follows its end, and holds still while it is read", async () => {
  const { page, ui, launch, transcript } = await withAgent();
  const { turn } = await launch();
  const steps = (from: number, to: number) => {
    for (let step = from; step < to; step++) turn.tool({ title: `Step ${step}.`, kind: "other" })();
  };
  const isInSight = (text: string) =>
    transcript.getByText(text).evaluate((element) => {
      const { x, y, height } = element.getBoundingClientRect();
      return document.elementFromPoint(x + 1, y + height / 2) === element;
    });
  steps(0, 2_000);
  await expect.poll(() => isInSight("Step 1999.")).toBe(true);
  expect(await transcript.locator(".step").count()).toBeLessThan(200);

  await transcript.evaluate((box) => box.scrollTo(0, 0));
  await page.getByRole("button", { name: "Latest" }).waitFor();
  const first = await textOf(transcript.locator(".step .title").first());
  steps(2_000, 2_500);
  await shows(transcript, "350 later entries");
  expect(await isInSight(first)).toBe(true);
  await page.getByRole("button", { name: "earlier entries" }).click();
  await shows(transcript, "Step 1700.");
  expect(await isInSight(first)).toBe(true);

  await ui.click("Latest");
  turn.say("A paragraph of some length, to be repeated.\n\n".repeat(10_000) + "The end.");
  await expect.poll(() => isInSight("The end.")).toBe(true);
  expect((await textOf(transcript)).length).toBeLessThan(60_000);
});

test("hostile text from an agent stays text and loads nothing", async () => {
  const { page, ui, launch, transcript, statusIs } = await withAgent();
  const html = '<img src="http://127.0.0.1:1/x" onerror="document.title=1"><script>x()</script>';
  const { turn } = await launch("<b>Title</b>");
  turn.say(`${html}\n\n![picture](http://127.0.0.1:1/y) [script](javascript:alert(1))`);
  turn.think(html);
  turn.plan({ [html]: "pending" });
  turn.tool({ title: html, kind: "execute" })({ status: "failed", content: outputOf(html) });
  turn.say(`${"> ".repeat(2_500)}deep`);
  turn.write("a.txt", `${html}\n`);
  const answer = turn.ask({
    title: html,
    kind: "execute",
    rawInput: { command: "ls \u202egol.txt" },
  });
  await shows(page.getByRole("region", { name: "Permission" }), "ls \\u{202e}gol.txt");
  await ui.click("Thought");
  await shows(transcript.locator(".markdown").first(), html);
  await shows(transcript.locator(".image"), "picture");
  await shows(transcript, "deep");
  await ui.click("Attention");
  await shows(page.getByRole("complementary"), "<img");
  expect(await page.locator("#app :is(img, script, b, a, blockquote)").count()).toBe(0);

  await ui.click("Deny");
  await answer;
  turn.crash(html);
  await statusIs("failed");
  await shows(transcript.getByRole("group", { name: "Standard error" }), html);
  expect(await page.locator("#app :is(img, script)").count()).toBe(0);
});

test("a repair shows in the transcript and the journal, and one step reverses it", async () => {
  const { bench, page, ui, launch, pane, transcript, diskIs } = await withAgent();
  const { turn } = await launch();
  turn.read("a.txt");
  await shows(transcript, "Read a.txt");
  await bench.api.call("editor::save", { path: "a.txt", content: `mine\n${TEXT}` });
  await ui.open("a.txt");
  await ui.append(2, "!");
  await ui.press("Alt+[");
  turn.write("a.txt", `${TEXT}theirs\n`);
  const repair = transcript.getByRole("region", { name: "Repair of a.txt" });
  await shows(repair.locator(".added"), "mine");
  await diskIs(`mine\n${TEXT}theirs\n`);
  await ui.open("a.txt");
  await shows(pane, "robot changed this file while you were editing");
  await ui.press("Alt+[");

  await ui.click("Reverse");
  await diskIs(`${TEXT}theirs\n`);
  await shows(repair, "Reversed");
  await ui.click("Redo");
  await diskIs(`mine\n${TEXT}theirs\n`);
  await repair.getByRole("button", { name: "Reverse" }).waitFor();

  await ui.press("Alt+t");
  await page.getByRole("option", { name: "Sidebench repair" }).click();
  await shows(pane, "Sidebench repaired this file");
  await ui.click("See the stale write");
  await shows(pane, "robot modified this file");
  await shows(pane.locator(".removed"), "mine");
});
