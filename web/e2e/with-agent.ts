// A page on a workspace that has an agent, and the steps that the tests of runs share.
import { expect } from "vitest";
import type { Files } from "../../client/test/harness/bench";
import { declareAgent } from "../../client/test/harness/scripted-agent";
import { start, textOf } from "./browser";

export const TEXT = "one\ntwo\nthree\nfour\n";

export async function withAgent(files: Files = { "a.txt": TEXT }, expected?: RegExp, git = false) {
  const { bench, page, ui } = await start(files, { expected, git });
  const nextTurn = await declareAgent(bench, "robot");
  const transcript = page.getByRole("region", { name: "Transcript" });
  const followUp = page.getByRole("textbox", { name: "Follow-up" });
  return {
    ...{ bench, page, ui, nextTurn, transcript, followUp },
    pane: page.getByRole("tabpanel"),
    dialog: page.getByRole("dialog"),
    diskIs: (text: string, path = "a.txt") => expect.poll(() => bench.read(path)).toBe(text),
    statusIs: (status: string) =>
      expect.poll(() => textOf(page.getByRole("status", { name: "Status" }))).toBe(status),

    /** Launches the agent through the API, and shows its run. */
    async launch(prompt = "Do it", executor?: string) {
      await bench.api.call("trust::grant", {});
      const run = await bench.api.call("runs::launch", { agent: "robot", prompt, executor });
      await ui.press("Alt+l");
      await page.getByRole("option", { name: prompt }).click();
      await followUp.and(page.locator(":focus")).waitFor();
      return { run_id: run.id, turn: await nextTurn() };
    },
  };
}
