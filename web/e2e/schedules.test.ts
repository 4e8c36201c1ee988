// Schedules in the page: the form, firing by hand, history, and the way from attention.
import { expect, test } from "vitest";
import { shows } from "./browser";
import { withAgent } from "./with-agent";

test("a schedule is previewed, created, trusted, run, edited, disabled and deleted", async () => {
  const { bench, page, ui, dialog, pane, nextTurn, statusIs } = await withAgent();
  const saved = async () => (await bench.api.call("schedules::list", {})).schedules[0];
  await ui.press("Alt+s");
  await ui.click("Schedule a run");
  await page.keyboard.type("Nightly");
  const next = dialog.getByRole("status", { name: "Next times" });
  await dialog.getByLabel("Cron expression").fill("61 * * * *");
  await next.locator(".error-text").waitFor();
  await dialog.getByLabel("Cron expression").fill("30 2 29 2 *");
  await dialog.getByLabel("Time zone").fill("Asia/Tokyo");
  await expect
    .poll(() => next.locator("time").first().getAttribute("datetime"))
    .toContain("-02-28T17:30");
  await dialog.getByRole("radio", { name: /^robot/ }).check();
  await dialog.getByRole("textbox", { name: "Prompt" }).fill("Review");
  for (const label of ["Time limit", "Run cap"]) await dialog.getByLabel(label).fill("1e10");
  expect(await dialog.locator("input:out-of-range").count()).toBe(2);
  await dialog.getByLabel("Time limit").clear();
  await dialog.getByLabel("Run cap").fill("4");
  await ui.press("ControlOrMeta+Enter");

  await ui.click("Trust…");
  await ui.click("Trust");
  await ui.alert.waitFor({ state: "detached" });
  await ui.click("Run now");
  (await nextTurn()).end();
  await shows(page.getByRole("option", { name: /^Nightly/ }), "finished");
  await ui.click("finished");
  await statusIs("finished");
  await ui.click("Nightly");

  const { id: schedule_id, launch: created } = (await saved())!;
  const untraced = { ...created, trace: false };
  await bench.client.call("schedules::update", { schedule_id, name: "Untraced", launch: untraced });
  await shows(pane, "Untraced");
  await pane.locator(".sheet:focus").waitFor();
  await ui.press("e");
  await dialog.getByRole("radio", { name: "Interval" }).check();
  await dialog.getByLabel("Run cap").fill("");
  await dialog.getByRole("radio", { name: "Allow edits" }).check();
  await ui.click("Save");
  await shows(pane, "Every hour");
  const launch = { agent: "robot", prompt: "Review", permissions: "edits", trace: false };
  expect(await saved()).toMatchObject({ trigger: { every_s: 3_600 }, max_runs: null, launch });

  await ui.click("Disable");
  await shows(page.getByRole("option", { name: /^Untraced/ }), "Disabled");
  await ui.click("Delete…");
  await ui.click("Delete");
  await shows(page.getByRole("complementary"), "Schedule a run");
  expect(await saved()).toBeUndefined();
});

test("a schedule that keeps failing leads from attention to its reasons", async () => {
  const { bench, page, ui, pane, nextTurn } = await withAgent();
  await bench.api.call("trust::grant", {});
  const { id } = await bench.api.call("schedules::create", {
    name: "Flaky",
    trigger: { every_s: 86_400 },
    launch: { agent: "robot", prompt: "Go" },
    overlap: "allow",
  });
  for (let failures = 0; failures < 3; failures++) {
    await bench.client.call("schedules::trigger", { schedule_id: id });
    (await nextTurn()).crash("Out of credit");
  }
  await ui.press("Alt+i");
  await page.getByRole("option", { name: /Failing schedule/ }).click();
  await ui.click("Open the schedule");
  await ui.tabsAre("Attention", "Flaky, schedule");
  await expect.poll(() => pane.getByRole("button", { name: "failed" }).count()).toBe(3);
});
