// How a schedule goes into its form and comes out again, and how it is described.
import type { Schedule } from "@sidebench/client";
import { timeoutOf } from "@sidebench/client/display/launch";
import { nextLabel } from "@sidebench/client/display/schedules";
import { timingOf, triggerLabel, triggerOf } from "@sidebench/client/display/timing";
import { expect, test } from "vitest";
import { taskOf } from "../src/features/launch/task";
import { updateOf } from "../src/features/schedules/form";

test.each([
  { cron: "30 2 * * *", timezone: "Europe/Berlin" },
  { cron: "30 2 * * *" },
  { every_s: 90 },
  { every_s: 172_800 },
  { at: "2030-03-31T01:30:00.000Z" },
])("the trigger %j comes out of the form as it went in", (trigger) => {
  expect(triggerOf(timingOf(trigger))).toEqual(trigger);
});

test.each(["cron", "every", "at"] as const)("an empty %s field makes no trigger", (kind) => {
  expect(triggerOf({ ...timingOf(), kind, cron: " ", amount: "", at: "" })).toBeNull();
});

test.each([
  [{ cron: "0 9 * * 1-5", timezone: "UTC" }, "Weekdays at 09:00, UTC"],
  [{ cron: "5 22 * * 7", timezone: "Asia/Tokyo" }, "Sundays at 22:05, Asia/Tokyo"],
  [{ cron: "0 9 1 * *" }, "0 9 1 * *, the daemon's zone"],
  [{ cron: "0 9 * * 2-4", timezone: "UTC" }, "0 9 * * 2-4, UTC"],
  [{ every_s: 3_600 }, "Every hour"],
  [{ every_s: 5_400 }, "Every 90 minutes"],
])("%j reads %j", (trigger, label) => {
  expect(triggerLabel(trigger)).toBe(label);
});

test.each([
  [{ enabled: false, fired: 2, max_runs: 2 }, "Reached its cap"],
  [{ enabled: false, fired: 1, max_runs: 2 }, "Disabled"],
  [{ enabled: true, fired: 1, max_runs: null }, "No time left"],
])("without a next time, %j reads %j", (fields, label) => {
  expect(nextLabel({ ...fields, next_fire_at: null } as Schedule)).toBe(label);
});

test.each([1, 100, 3_600])("a time limit of %i s survives the form", (timeout_s) => {
  expect(timeoutOf(taskOf({ timeout_s } as Schedule["launch"]).minutes)).toBe(timeout_s);
});

test("a schedule keeps its options until its agent changes", () => {
  const options = { model: "large" };
  const launch = { agent: "a", prompt: "Work", options } as Schedule["launch"];
  const schedule = { id: "1", launch, trigger: { every_s: 60 } } as Schedule;
  expect(updateOf(schedule, {}, { agent: "a", prompt: "Rest" }).launch?.options).toEqual(options);
  expect(updateOf(schedule, {}, { agent: "b", prompt: "Work" }).launch?.options).toBeUndefined();
});
