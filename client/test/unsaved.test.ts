// When a window's unsaved files are reported.
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { UnsavedReporter } from "../src";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function start(answer: () => Promise<unknown> = () => Promise.resolve()) {
  const sent: string[][] = [];
  const reporter = new UnsavedReporter(({ paths }) => (sent.push(paths), answer()));
  const sentWithin = async (ms: number) => (await vi.advanceTimersByTimeAsync(ms), sent.splice(0));
  return { reporter, sentWithin };
}

test("a set is sent when it changes, and renewed only while it is not empty", async () => {
  const { reporter, sentWithin } = start();
  reporter.set([]);
  reporter.renew();
  expect(await sentWithin(60_000)).toEqual([]);
  reporter.set(["b", "a"]);
  reporter.set(["a", "b", "a"]);
  expect(await sentWithin(29_000)).toEqual([["a", "b"]]);
  expect(await sentWithin(31_000)).toHaveLength(2);
  reporter.set([]);
  expect(await sentWithin(120_000)).toEqual([[]]);
  reporter.renew();
  reporter.withdraw();
  expect(await sentWithin(1)).toEqual([]);
});

test("reports wait for a slow one and only the last is sent, but a withdrawal does not wait", async () => {
  const { reporter, sentWithin } = start(() => new Promise((done) => setTimeout(done, 100)));
  for (const path of ["a", "b", "c"]) reporter.set([path]);
  expect(await sentWithin(99)).toEqual([["a"]]);
  expect(await sentWithin(2)).toEqual([["c"]]);
  reporter.withdraw();
  expect(await sentWithin(0)).toEqual([[]]);
  expect(await sentWithin(120_000)).toEqual([]);
});

test("a report that failed is made up for, also one of an empty set", async () => {
  const { reporter, sentWithin } = start(() => Promise.reject(new Error("down")));
  reporter.set(["a"]);
  expect(await sentWithin(30_000)).toEqual([["a"], ["a"]]);
  reporter.set([]);
  expect(await sentWithin(120_000)).toEqual([[]]);
  reporter.renew();
  expect(await sentWithin(0)).toEqual([[]]);
});

test("no more paths are sent than the daemon takes", async () => {
  const { reporter, sentWithin } = start();
  reporter.set(Array.from({ length: 1_001 }, (_, index) => `${index}`));
  expect((await sentWithin(0))[0]).toHaveLength(1_000);
});
