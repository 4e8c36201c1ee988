// Talking with an agent in the page: questions, steering, options, completion, attachments,
// background work and notifications.
import { expect, onTestFinished, test } from "vitest";
import { DATABASE_FORM, png } from "../../client/test/harness/agent-offers";
import { handFiles } from "../../client/test/harness/hand-files";
import { declareAgent } from "../../client/test/harness/scripted-agent";
import { shows, textOf } from "./browser";
import { TEXT, withAgent } from "./with-agent";

const FILES = { "a.txt": TEXT, "src/cart.py": "", "src/card notes.md": "" };

/** `robot` declares nothing, and `talker` everything. */
async function withTalker() {
  const scene = await withAgent(FILES);
  const { bench, page, ui } = scene;
  const nextTurn = await declareAgent(bench, "talker", "Offers it all", onTestFinished, {
    offersAll: true,
  });
  return {
    ...scene,
    nextTurn,
    prompts: scene.transcript.getByRole("article", { name: "Prompt" }),
    completions: page.getByRole("listbox", { name: "Completions" }).getByRole("option"),
    async talk() {
      await bench.api.call("trust::grant", {});
      const { id } = await bench.api.call("runs::launch", {
        agent: "talker",
        prompt: "Add a cart",
      });
      await ui.visit(`${page.url()}&run=${id}`);
      await page.getByRole("button", { name: "Steer" }).waitFor();
      return nextTurn();
    },
  };
}

test("a question keeps its answers across a refusal and a reload, and its item leads to it", async () => {
  const { page, ui, launch, transcript, followUp } = await withAgent();
  const { turn } = await launch();
  const form = page.getByRole("region", { name: "Question" });
  const answer = turn.question("Which <i>database</i> should the shop use?", DATABASE_FORM);
  await form.getByLabel("Pool size").fill("many");
  await form.getByLabel("Password").fill("hunter2");
  await form.getByLabel("backup").check();
  await ui.click("Answer");
  await shows(form, "“Pool size” needs a whole number.");
  await form.getByLabel("Pool size").fill("4");
  await ui.press("ControlOrMeta+Enter");
  await shows(form, "“Database” needs an answer");
  expect(await textOf(form)).not.toMatch(/runs::|schema|content/);
  await ui.screenshot("question");
  expect(await page.evaluate(() => JSON.stringify(localStorage))).not.toContain("hunter2");

  await ui.reload();
  await ui.press("Alt+i");
  await page.getByRole("option", { name: /robot asks: Which <i>/ }).click();
  await page.getByRole("region", { name: "Disposition" }).waitFor();
  await form.getByLabel("SQLite").check();
  // These letters are also an item's shortcuts.
  await form.getByLabel("Password").pressSequentially("ars");
  await form.getByRole("button", { name: "Answer" }).dblclick();
  const content = { db: "lite", extras: ["backup"], seed: true, pool: 4, key: "ars" };
  expect(await answer).toEqual({ action: "accept", content });

  const second = turn.question("May I go on?", { type: "object", properties: {} });
  await ui.press("Alt+w");
  await ui.click("Decline");
  expect(await second).toEqual({ action: "decline" });
  await expect
    .poll(() => textOf(transcript))
    .toMatch(/answeredDatabaseSQLite.*not shown.*go on\?declined/);
  await ui.screenshot("answered");

  // This agent has declared nothing.
  expect(await page.locator(".follow-up :is(button, select)").allTextContents()).toEqual(["Queue"]);
  await handFiles(followUp, "paste", { "a.png": png(0) });
  await shows(ui.alert, "This agent takes no images.");
});

test("a launch asks a new agent for its options, completes as you type and takes attachments", async () => {
  const { page, ui, dialog, nextTurn, completions, prompts, followUp, statusIs } =
    await withTalker();
  const prompt = dialog.getByRole("textbox", { name: "Prompt" });
  await ui.open("a.txt");
  await ui.append(2, " unsaved");
  await ui.press("Home", "Shift+ArrowDown", "Shift+ArrowDown", "Alt+q");
  await page.getByRole("menuitem", { name: "A new run" }).click();
  await dialog.getByRole("radio", { name: /^talker/ }).check();
  await ui.click("Ask talker what it offers");
  await ui.click("Trust and ask");
  await dialog.getByLabel("Model").selectOption("Large");

  await prompt.pressSequentially("/rev");
  await expect.poll(() => textOf(completions)).toMatch(/^\/review \[focus\].*\n\/security-review/);
  await ui.screenshot("commands");
  await ui.press("Escape", "i", "ArrowDown", "ArrowUp", "Tab");
  await prompt.pressSequentially("@car");
  await completions.getByText("card notes.md").click();
  expect(await prompt.inputValue()).toBe('/review @"src/card notes.md" ');

  const large = Buffer.concat([png(0), Buffer.alloc(5 << 20)]);
  await handFiles(prompt, "drop", {
    "a.png": png(40),
    "b.png": png(220),
    "large.png": large,
    "c.pdf": png(0),
  });
  await shows(dialog.getByRole("alert"), "large.png is over 5 MiB");
  await shows(dialog.getByRole("alert"), "c.pdf is not a PNG");
  await ui.screenshot("launch-options");
  await ui.click("Remove a.png");
  await ui.press("Escape");
  await ui.reload();
  await ui.press("Alt+a");
  await expect.poll(() => dialog.getByLabel("Model").inputValue()).toBe("large");
  await ui.click("Start");

  const turn = await nextTurn();
  expect(turn.options).toEqual({ llm: "large" });
  expect(turn.images).toEqual([png(220).toString("base64")]);
  expect(turn.prompt).toMatch(/^\/review @"src[^]*lines 2 to 3 of a.txt:\n\ntwo unsaved\nthree/);
  turn.end();
  await statusIs("finished");
  await prompts.getByRole("img", { name: "b.png" }).waitFor();
  await ui.click("a.txt:2-3");
  await shows(prompts, "two unsaved");

  await page.getByLabel("Effort").selectOption("High");
  await followUp.fill("See @cart");
  await expect.poll(() => textOf(completions)).toMatch(/^cart.py src/);
  await ui.screenshot("completion");
  await ui.press("Enter", "ControlOrMeta+Enter");
  const next = await nextTurn();
  expect(next.options).toEqual({ llm: "large", think: "high" });
  expect(next.blocks).toContainEqual(expect.objectContaining({ name: "src/cart.py" }));
  await ui.press("Alt+a");
  await prompt.waitFor();
  expect(await dialog.getByRole("list", { name: "Attachments" }).count()).toBe(0);
});

test("a prompt steers or queues, and keeps all that it has when it is taken back or sent again", async () => {
  const { page, ui, talk, nextTurn, prompts, followUp, statusIs } = await withTalker();
  const turn = await talk();
  turn.say("I will keep the cart in a list.");
  await followUp.fill("Use a dict");
  await page.getByRole("button", { name: "Steer" }).dblclick();
  await shows(prompts.last(), "steered the turn");
  expect(turn.steered).toEqual(["Use a dict"]);
  turn.say("A dict it is.");

  turn.takesSteering = false;
  await expect.poll(() => followUp.inputValue()).toBe("");
  await followUp.fill("Match this");
  await handFiles(followUp, "paste", { "shot.png": png(160) });
  await page.getByRole("button", { name: "Remove shot.png" }).waitFor();
  await page.getByLabel("Mode", { exact: true }).selectOption("Plan");
  await followUp.press("ControlOrMeta+Shift+Enter");
  await shows(
    ui.alert,
    "did not take it into its turn. Nothing was sent. Send it as the next prompt.",
  );
  await ui.screenshot("steering");
  await ui.click("Queue");
  await expect.poll(() => followUp.inputValue()).toBe("");
  await followUp.fill("First:");
  await ui.screenshot("queued");
  await ui.click("Take back");
  await expect.poll(() => followUp.inputValue()).toBe("First:\n\nMatch this");
  await statusIs("running");

  await ui.click("Queue");
  await shows(prompts.last(), "queuedFirst:");
  await ui.click("Cancel");
  await prompts.filter({ hasText: "First:" }).getByRole("button", { name: "Send again" }).click();
  const again = await nextTurn();
  expect(again.prompt).toContain("First:\n\nMatch this");
  expect(again.images).toEqual([png(160).toString("base64")]);
  expect(again.options).toEqual({ mode: "plan" });
});

test("a notification opens its run, whose background work is shown and stopped", async () => {
  const { page, ui, talk, transcript, statusIs } = await withTalker();
  // A headless browser has nowhere to show a notification.
  await page.addInitScript(`window.shown = [];
    window.Notification = class {
      static permission = "default";
      static async requestPermission() { this.permission = "granted"; }
      constructor(title, { body }) { this.body = body; shown.push(this); }
      close() {}
    };`);
  const notified = () => page.evaluate("shown.map(({ body }) => body)");
  const turn = await talk();
  await ui.press("Alt+w", "Alt+i");
  const allowed = turn.ask({ title: "Run the tests", kind: "execute" });
  await page.getByRole("option", { name: /Run the tests/ }).click();
  await ui.click("Allow");
  await allowed;
  await ui.click("Notify me when a run ends or needs me");
  await page.getByRole("button", { name: /^Notify me/, pressed: true }).waitFor();
  turn.background("npm test -- --watch");
  turn.end();
  await expect.poll(notified).toEqual(["talker has finished: Add a cart"]);
  await page.evaluate("shown[0].onclick()");
  const background = page.getByRole("region", { name: "In the background" });
  await shows(background, "npm test");

  turn.goOn("running");
  turn.say("A test failed, so I am mending it.");
  turn.write("a.txt", "mended\n");
  turn.goOn("idle");
  await expect.poll(() => textOf(transcript)).toMatch(/went on by itself\.A test failed.*mended/);
  await statusIs("finished");
  await ui.screenshot("background");
  await ui.click("Stop");
  await background.waitFor({ state: "detached" });
  // The run was in sight when it finished again.
  expect(await notified()).toHaveLength(1);
});
