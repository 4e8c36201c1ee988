// How often a flood of events is acted on.
import { expect, onTestFinished, test, vi } from "vitest";
import { calmInFlood } from "../src/shared/daemon/flood";

test("a flood is acted on once a second and after its last event, and then at once again", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  let events = 0;
  const seen: number[] = [];
  const onEvent = calmInFlood(() => seen.push(events));

  while (events < 3_500) {
    events++;
    onEvent();
    vi.advanceTimersByTime(1);
  }
  vi.runAllTimers();
  expect(seen.slice(18)).toEqual([19, 20, 1_000, 2_000, 3_000, 3_500]);

  events++;
  onEvent();
  expect(seen.at(-1)).toBe(3_501);
});
