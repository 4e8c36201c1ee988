// Talking with an agent in a real VS Code. Each test goes on from the last.
import { afterEach, beforeAll, expect, test } from "vitest";
import { DATABASE_FORM, png } from "../../../client/test/harness/agent-offers";
import type { Bench } from "../../../client/test/harness/bench";
import { handFiles } from "../../../client/test/harness/hand-files";
import { declareAgent, type Turn } from "../../../client/test/harness/scripted-agent";
import { atEnd, VsCodeFixture } from "./harness/fixture";
import { textOf, type Window } from "./harness/window";

let fixture: VsCodeFixture;
let bench: Bench;
let window: Window;
let nextTurn: () => Promise<Turn>;
let turn: Turn;

const click = (name: string) =>
  window.transcript.getByRole("button", { name, exact: true }).click();
const field = (label: string) => window.transcript.getByLabel(label, { exact: true });
const completions = () => field("Completions").getByRole("option");
const followUp = () => expect.poll(() => field("Follow-up").inputValue());

beforeAll(async () => {
  fixture = await VsCodeFixture.start({ "cart.py": "one\ntwo\nthree\n", "src/prices.py": "" });
  ({ bench } = fixture);
  nextTurn = await declareAgent(bench, "talker", "Offers it all", atEnd, { offersAll: true });
  await bench.client.call("companion::install", { editor: "code-server", access: "launch" });
  await bench.api.call("trust::grant", {});
  window = await fixture.openWindow();
  await window.command("View: Show Sidebench");
});
afterEach(({ task }) => fixture.screenshot(task.name));

test("the form launches with a selection, a model, a command, a file and an image", async () => {
  await window.open(bench.path("cart.py"));
  for (const key of ["ArrowDown", "Shift+ArrowDown", "Shift+End"]) {
    await window.page.keyboard.press(key);
  }
  await window.command("Sidebench: Add the Selected Lines to a Prompt…");
  await window.pick("A new run");
  await field("Prompt").and(window.transcript.locator(":focus")).waitFor();
  await field("Agent").selectOption("talker");
  await click("Ask talker what it offers");
  await field("Model").selectOption("Large");
  await handFiles(field("Prompt"), "paste", { "shot.png": png(160) });
  await field("Prompt").pressSequentially("/rev");
  await textOf(completions()).toMatch(/^\/review/);
  await fixture.screenshot("launch form");
  await field("Prompt").press("Enter");
  await field("Prompt").pressSequentially("@pri");
  await completions().getByText("prices.py").click();
  await click("Launch…");
  await window.pick("local");
  await window.pick("Ask first");
  turn = await nextTurn();
  expect(turn.prompt).toMatch(
    /^\/review @src\/prices.py[^]*lines 2 to 3 of cart.py:\n\ntwo\nthree/,
  );
  expect(turn.options).toEqual({ llm: "large" });
  expect(turn.images).toEqual([png(160).toString("base64")]);
  await window.page.getByRole("tab", { name: "New Run" }).waitFor({ state: "detached" });
  const image = field("Transcript").getByRole("img", { name: "shot.png" });
  await expect
    .poll(() => image.evaluate((shown: HTMLImageElement) => shown.naturalWidth))
    .toBe(240);
});

test("a notification leads to a question, and nothing typed is lost with a hidden webview", async () => {
  await field("Follow-up").fill("Use a dict");
  await window.page.getByRole("tab", { name: "cart.py" }).click();
  await window.page.locator(".view-line").getByText("three").waitFor();
  const answer = turn.question("Which database should the shop use?", DATABASE_FORM);
  await window.followOffer("talker asks: Which database", "Show");
  await followUp().toBe("Use a dict");
  expect(await field("Follow-up").evaluate((box: HTMLTextAreaElement) => box.selectionEnd)).toBe(
    10,
  );
  await field("Pool size").fill("4");
  await click("Answer");
  await textOf(field("Question")).toContain("“Database” needs an answer");
  await fixture.screenshot("question");
  await field("Question").getByLabel("SQLite").check();
  await click("Answer");
  expect(await answer).toEqual({ action: "accept", content: { db: "lite", seed: true, pool: 4 } });
  await textOf(field("Transcript")).toContain("answered Database SQLite");
});

test("a prompt steers, or stays to be queued and taken back", async () => {
  await click("Steer");
  await textOf(field("Transcript")).toContain("steered the turn");
  expect(turn.steered).toEqual(["Use a dict"]);
  await followUp().toBe("");
  turn.takesSteering = false;
  await field("Follow-up").fill("Add tax");
  await field("Effort").selectOption("High");
  await click("Steer");
  await textOf(window.transcript.getByRole("alert")).toContain("Send it as the next prompt.");
  await fixture.screenshot("steering");
  await click("Queue");
  await followUp().toBe("");
  await click("Take back");
  await followUp().toBe("Add tax");
  await click("Queue");
  await followUp().toBe("");
  turn.end();
  turn = await nextTurn();
  expect(turn.options).toEqual({ llm: "large", think: "high" });
});

test("background work is listed and stopped", async () => {
  turn.background("npm test");
  turn.end();
  await textOf(window.row("Runs", "talker")).toContain("finished · 1 in the background");
  await textOf(field("In the background")).toContain("npm test");
  await fixture.screenshot("background");
  await click("Stop");
  await window.confirm("Stop It");
  await window.notifies("Stopped the background work");
  await field("In the background").waitFor({ state: "detached" });
});
