// A user launches an agent from the page, in Chromium, and answers it there.
import { expect, test } from "vitest";
import { newProfile, signInLink, Ui } from "../../web/e2e/browser";
import { chosenAgents } from "../src/agents";
import { LaunchedRun } from "../src/drivers/launched";
import { setUpFixture } from "../src/fixture";

// The page is the same for every agent, so one is enough.
test.for(chosenAgents().slice(0, 1))(
  "$name is launched from the page, is allowed a command there, and has its change reviewed",
  async (agent) => {
    const fixture = await setUpFixture(agent, { "a.txt": "one\n" });
    const { bench } = fixture;
    const page = await (await newProfile(bench)).newPage();
    const ui = await new Ui(page).visit(await signInLink(bench));
    await ui.press("Alt+a");
    await page.getByRole("textbox", { name: "Prompt" }).fill("Count on.");
    await page.getByRole("radio", { name: new RegExp(`^${agent.name}`) }).check();
    await ui.click("Start");
    await ui.click("Trust and start");
    const transcript = page.getByRole("region", { name: "Transcript" });
    await transcript.waitFor();

    const run = new LaunchedRun(fixture);
    run.id = (await bench.api.call("runs::list", {})).runs[0]?.id ?? "";
    expect((await run.nextRequest()).body).toContain("Count on.");
    const { shell, privilegedShell = shell } = agent.tools;
    await run.begin(privilegedShell("echo two >> a.txt"));
    await run.asked();
    await ui.click("Allow");
    await run.finish("I counted to two.");
    await transcript.getByText("I counted to two.").waitFor();
    expect(bench.read("a.txt")).toBe("one\ntwo\n");

    await ui.click("Review 1 file");
    await page.getByRole("group", { name: "Hunk at line 2" }).getByText("two").waitFor();
    // Before the daemon stops, which the page would log as errors.
    await page.close();
  },
);
