// An agent and a user at one task board, in Chromium.
import { expect, test } from "vitest";
import { installCanvas } from "../../client/test/harness/canvases";
import { newProfile, signInLink, Ui } from "../../web/e2e/browser";
import { chosenAgents } from "../src/agents";
import { LaunchedRun } from "../src/drivers/launched";
import { setUpFixture } from "../src/fixture";

/** The board's own server, whose paths start with its secret. */
const BOARD = /^http:\/\/127\.0\.0\.1:\d+\/[0-9a-f]{32}\//;
const ASKED = "Work on card #1 of the task board: Feed the walrus";

// The canvas is the same for every agent, so one is enough.
test.for(chosenAgents().slice(0, 1))(
  "$name fills a board, and gets the prompt of the person's click once that is approved",
  async (agent) => {
    const fixture = await setUpFixture(agent, {});
    const { bench } = fixture;
    const extension_id = installCanvas(bench, "task-board");
    const page = await (await newProfile(bench, BOARD)).newPage();
    await new Ui(page).visit(await signInLink(bench));

    const run = new LaunchedRun(fixture);
    await run.prompt("Plan the day on the task board.");
    const opened = await run.use(agent.tools.sidebench("canvas_open", { extension_id }));
    expect(opened).toContain("add_cards");
    const instance_id = /instance_id\W+(\w+)/.exec(opened)?.[1];
    const invoke = (action: string, input: object) =>
      run.use(agent.tools.sidebench("canvas_invoke", { instance_id, action, input }));

    await page.getByRole("tab", { name: /^Task board/ }).click();
    const board = page.locator('iframe[title="Task board"]').contentFrame();
    await board.getByText("Add a card, or have an agent").waitFor();
    const cardIn = (name: string) =>
      board.getByRole("region", { name }).getByRole("listitem", { name: "#1 Feed the walrus" });
    await invoke("add_cards", { cards: [{ title: "Feed the walrus" }] });
    await cardIn("To do").waitFor();
    await run.finish();

    await cardIn("To do").getByRole("button", { name: "Ask the agent" }).click();
    const banner = page.getByRole("form", { name: "Prompt from Task board" });
    await banner.getByText(ASKED).waitFor();
    await cardIn("To do").getByText("Prompt waiting").waitFor();

    // A whole turn passes meanwhile, and the model hears nothing of the click.
    expect(await run.prompt("Anything else?")).not.toContain(ASKED);
    await run.finish();
    expect((await run.get()).invocations).toHaveLength(2);

    await banner.getByRole("button", { name: /^Send/ }).click();
    await cardIn("To do").getByText("The agent is on it").waitFor();
    const { body } = await run.nextRequest();
    expect(body).toContain(ASKED);
    expect(body).toContain("Plan the day on the task board.");
    await invoke("update_card", { id: 1, column: "done" });
    await run.finish("It had nine herring.");
    await cardIn("Done").getByText("The agent answered").waitFor();
    await cardIn("Done").getByText("It had nine herring.").waitFor();
    // Before the daemon stops, which the page would log as errors.
    await page.close();
  },
);
