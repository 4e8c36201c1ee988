// The hover on a line, a link to it and the commit of a run, in a real VS Code. Each test goes on from the last.
import * as fs from "node:fs";
import { afterEach, beforeAll, expect, test } from "vitest";
import type { Bench } from "../../../client/test/harness/bench";
import { declareAgent } from "../../../client/test/harness/scripted-agent";
import { atEnd, VsCodeFixture } from "./harness/fixture";
import { textOf, type Window } from "./harness/window";

const TASK = "Shout **twice**";
const WORDS = [
  "[Quit](command:workbench.action.quit) <b>now</b> $(bug) ![](https://example.invalid/a.png)",
  "    www.example.invalid `a` &amp;",
];

let fixture: VsCodeFixture;
let bench: Bench;
let window: Window;

const row = () => window.row("Runs", TASK);

beforeAll(async () => {
  fixture = await VsCodeFixture.start({ "a.txt": "one\ntwo\nthree\n" }, { git: true });
  ({ bench } = fixture);
  const nextTurn = await declareAgent(bench, "coder", "Writes code", atEnd);
  fixture.server.writeSettings("User", { "git.enabled": false });
  await bench.client.call("companion::install", { editor: "code-server" });
  await bench.api.call("trust::grant", {});
  await bench.api.call("runs::launch", { agent: "coder", prompt: TASK });
  const turn = await nextTurn();
  turn.say(WORDS.join("\n"));
  turn.write("a.txt", "ONE\ntwo\nTHREE\n");
  turn.say("\n\nSee [the last line](a.txt:3).");
  turn.end();
  window = await fixture.openWindow();
  await window.command("View: Show Sidebench");
});
afterEach(({ task }) => fixture.screenshot(task.name));

test("a run's row says that it is committed, for as long as it is", async () => {
  await textOf(row()).toContain("finished");
  bench.git("commit", "-qam", "With plain git");
  await textOf(row()).toContain("committed");
  bench.git("reset", "-q", "HEAD~");
  await textOf(row()).not.toContain("committed");
});

test("a hover says why a line is as it is, and the agent's words stay text", async () => {
  await window.open(bench.path("a.txt"));
  await window.page.locator(".view-line").getByText("THREE").hover();
  const hover = window.page.locator(".monaco-editor .monaco-hover:visible");
  await textOf(hover).toContain("coder wrote this line");
  await textOf(hover).toContain(`It was asked ${TASK}`);
  await textOf(hover).toContain(WORDS.join(" ").replace(/\s+/g, " "));
  expect(
    await hover.locator(".rendered-markdown").locator("a, img, b, code, .codicon").count(),
  ).toBe(0);
});

test("the ticked hunks are committed, and a hook's refusal loses no message", async () => {
  const hook = bench.path(".git/hooks/pre-commit");
  fs.writeFileSync(hook, "#!/bin/sh\necho 'a.txt is too loud'\nexit 1\n", { mode: 0o755 });
  const input = window.page.locator(".quick-input-box input");
  async function tickTheFirst() {
    await window.menu(row(), "Commit This Run…");
    await window.pick("a.txt:3");
    await fixture.screenshot("ticks");
    await window.page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
    await window.page.locator(".quick-input-message").getByText("message").waitFor();
  }

  await tickTheFirst();
  expect(await input.inputValue()).toBe(TASK);
  await window.answer("message", "Shout once");
  await window.followOffer("Could not commit", "Show Output");
  await window.outputShows("a.txt is too loud");

  fs.rmSync(hook);
  await tickTheFirst();
  expect(await input.inputValue()).toBe("Shout once");
  await input.press("Enter");
  await window.notifies("Committed 1 file as");
  expect(bench.git("show", "HEAD:a.txt")).toBe("ONE\ntwo\nthree");
});

test("a link in the transcript leads to its line", async () => {
  await row().click();
  await window.transcript.getByRole("link", { name: "the last line" }).click();
  await textOf(window.page.locator(".statusbar")).toContain("Ln 3, Col 1");
});
