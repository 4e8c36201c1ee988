// What was typed or chosen outlives Escape and a reload, and goes only where it was meant to.
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { shows, textOf } from "./browser";
import { withAgent } from "./with-agent";

const TWO_STEPS = `steps:
  - {agent: robot, prompt: First}
  - {agent: robot, prompt: Second}
  - run: [touch, third]
`;

test("an abandoned prompt stays out of a playbook, and an unsent one restarts no steps", async () => {
  const { bench, page, ui, dialog, transcript, followUp, nextTurn, statusIs } = await withAgent();
  await bench.api.call("trust::grant", {});
  await bench.client.call("definitions::save", {
    kind: "playbook",
    name: "two",
    content: TWO_STEPS,
  });
  const prompt = dialog.getByRole("textbox", { name: "Prompt" });
  await ui.press("Alt+a");
  await prompt.fill("Abandoned");
  await dialog.getByRole("radio", { name: "Allow edits" }).check();
  await prompt.hover();
  await page.mouse.down();
  await page.mouse.move(5, 5);
  await page.mouse.up();
  expect(await prompt.inputValue()).toBe("Abandoned");
  await page.mouse.click(5, 5);
  await dialog.waitFor({ state: "detached" });

  await ui.palette(">Run a playbook");
  await dialog.getByRole("radio", { name: /^two/ }).check();
  await ui.click("Start");
  const first = await nextTurn();
  expect(first.prompt).not.toContain("Abandoned");
  first.end();
  await nextTurn();
  await followUp.fill("Explain it");
  await ui.click("Queue");
  await shows(transcript, "queued");
  await ui.click("Cancel");
  await statusIs("cancelled");
  const unsent = transcript.getByRole("article").filter({ hasText: "not sent" });
  await shows(unsent, "Explain it");
  await ui.screenshot("unsent-prompt");

  await followUp.fill("Wait");
  await ui.click("Send");
  (await nextTurn()).end();
  await statusIs("finished");
  await expect.poll(() => textOf(transcript)).toMatch(/Explain it[^]*Wait/);
  await ui.click("Send again");
  const again = await nextTurn();
  expect(again.prompt).toContain("Explain it");
  await unsent.waitFor({ state: "detached" });

  await page.setViewportSize({ width: 800, height: 600 });
  const answer = again.ask({ title: "Run it", kind: "execute" });
  const allow = page.getByRole("button", { name: "Allow", exact: true });
  const place = await allow.boundingBox();
  await page.getByRole("region", { name: "Permission" }).focus();
  expect(await allow.boundingBox()).toEqual(place);
  await ui.screenshot("permission-800");
  await allow.click();
  expect(await answer).toBe("yes");
  again.end();
  await statusIs("finished");
  await page.getByRole("button", { name: "Go on" }).waitFor();
  expect(bench.read("third")).toBeNull();

  await page.setViewportSize({ width: 1280, height: 800 });
  await ui.reload();
  await ui.press("Alt+a");
  expect(await prompt.inputValue()).toBe("Abandoned");
  expect(await dialog.getByRole("radio", { name: "Allow edits" }).isChecked()).toBe(true);
  await ui.screenshot("launch-restored");
  await ui.click("Start over");
  expect(await prompt.inputValue()).toBe("");
});

test("keep marks reach a second tab and outlive an apply, and tabs outlive a reload", async () => {
  const { bench, page, ui, pane, launch, statusIs } = await withAgent();
  const { run_id, turn } = await launch("Shout", "worktree");
  const { work_root } = await bench.client.call("runs::get", { run_id });
  turn.write(`${work_root}/a.txt`, "ONE\ntwo\nthree\nFOUR\n");
  turn.end();
  await statusIs("finished");
  await ui.press("Alt+y");
  await ui.click("Previous day");
  await page.getByRole("tab", { name: "Shout, run" }).click();
  await ui.click("Review");
  await shows(pane, "2 hunks to review");

  const other = await ui.anotherTab();
  await other.palette("#Shout");
  const progress = other.page.getByRole("status", { name: "Progress" });
  await shows(progress, "2 hunks to review");
  await pane.getByRole("button", { name: "Keep", exact: true }).last().click();
  await shows(progress, "1 kept");
  await other.page.close();

  await bench.api.call("runs::apply", { run_id });
  await bench.api.call("editor::save", { path: "a.txt", content: "ONE\ntwo\nthree\nFOUR!\n" });
  await ui.reload();
  await shows(pane, "Nothing is left to apply");
  await shows(pane, "1 hunk to review, 1 kept");
  await page.getByRole("tab", { name: "Shout, run" }).waitFor();
  await page.getByRole("tab", { name: /day/ }).click();
  await shows(pane, "Yesterday");
});

test("a schedule's form is kept, saves only what changed, and drops an obsolete argument", async () => {
  const { bench, page, ui, dialog, pane } = await withAgent();
  const save = (args: string) => {
    const content = `args: {${args}}\nagent: robot\nprompt: Go\n`;
    return bench.client.call("definitions::save", { kind: "playbook", name: "go", content });
  };
  await save("old: {type: string}");
  await bench.api.call("trust::grant", {});
  const { id: schedule_id, launch } = await bench.api.call("schedules::create", {
    name: "Nightly",
    trigger: { cron: "0 9 * * *", timezone: "UTC" },
    launch: { playbook: "go", args: { old: "x" } },
  });
  await save("");
  await ui.press("Alt+s");
  await page.getByRole("option", { name: /^Nightly/ }).click();
  await shows(pane, "Daily at 09:00, UTC");
  await ui.click("Edit…");
  await dialog.getByLabel("Run cap").fill("7");
  await dialog.getByRole("textbox", { name: "Prompt" }).fill("Be brief");
  await ui.press("Escape");
  await ui.reload();
  await ui.click("Edit…");
  await shows(dialog, "no longer takes: old");
  await ui.screenshot("schedule-restored");

  const elsewhere = { name: "Renamed", overlap: "allow" } as const;
  await save("old: {type: string}");
  await bench.client.call("schedules::update", {
    schedule_id,
    ...elsewhere,
    launch: { ...launch, timeout_s: 60 },
  });
  await save("");
  await shows(pane, "1 minute");
  await shows(dialog, "no longer takes: old");
  await ui.click("Save");
  await dialog.waitFor({ state: "detached" });
  const saved = await bench.client.call("schedules::get", { schedule_id });
  expect(saved).toMatchObject({
    ...elsewhere,
    max_runs: 7,
    problem: null,
    launch: { prompt: "Be brief", timeout_s: 60 },
  });
  expect(saved.launch.args ?? {}).toEqual({});
});

test("work that ends after its dialog was closed leaves the next one alone, and says if it failed", async () => {
  const { bench, page, ui, dialog } = await withAgent(undefined, undefined, true);
  await bench.api.call("trust::grant", {});
  /** Sends the dialog's form and closes it. The request waits for the function that is returned. */
  async function sendAndClose(address: string, text: string) {
    await dialog.getByRole("textbox").first().fill(text);
    await dialog.locator(".primary:enabled").waitFor();
    let release = () => {};
    const released = new Promise<void>((resolve) => (release = resolve));
    await page.route(address, (route) => released.then(() => route.continue()));
    await ui.press("ControlOrMeta+Enter", "Escape");
    return release;
  }

  await ui.press("Alt+a");
  await dialog.getByRole("radio", { name: /^robot/ }).check();
  const launch = await sendAndClose("**/runs/launch", "First");
  await ui.press("Alt+a");
  const prompt = dialog.getByRole("textbox", { name: "Prompt" });
  await prompt.fill("Second");
  launch();
  await page.locator("[role=tab]", { hasText: "First" }).waitFor();
  expect(await prompt.inputValue()).toBe("Second");
  await ui.press("Escape");

  bench.program("refuse", "echo a.txt is too plain; echo 1 problem; exit 1");
  symlinkSync(join(bench.bin, "refuse"), bench.path(".git/hooks/pre-commit"));
  await bench.api.call("editor::save", { path: "a.txt", content: "mine\n" });
  await ui.press("ControlOrMeta+Shift+g");
  await ui.click("Commit…");
  (await sendAndClose("**/git/commit", "Mine"))();
  await shows(page.getByRole("log", { name: "Notices" }), "a.txt is too plain");
  await ui.screenshot("late-failure");
});
