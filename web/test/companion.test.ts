// The layout of a day, and the words for the companion's state, episodes and deletions.
import type { CompanionPolicy, CompanionStatus, Episode, Pairing, Run } from "@sidebench/client";
import { expect, test, vi } from "vitest";
import { allowApp, covers, EMPTY_POLICY, suggestedScope } from "../src/features/companion/policy";
import {
  captureWords,
  dropsOf,
  endedHandOvers,
  portWords,
} from "../src/features/companion/wording";
import {
  axisOf,
  dayOf,
  HOUR_MS,
  lengthLabel,
  placeOn,
  rangeOf,
} from "../src/features/episodes/day";
import { dayRowsOf } from "../src/features/episodes/day-rows";
import { requestFor } from "../src/features/episodes/deletions";
import {
  outcomeOf,
  pathInWorkspace,
  placeOf,
  summaryOf,
  titleOf,
} from "../src/features/episodes/episodes";

const time = Date.parse;
const DAY = { from: time("2030-06-01T00:00Z"), to: time("2030-06-02T00:00Z") };
const at = (hours: number) => DAY.from + hours * HOUR_MS;
const iso = (hours: number) => new Date(at(hours)).toISOString();
const hours = (from: number, to: number) => ({ from: at(from), to: at(to) });

function inZone<Value>(zone: string, work: () => Value): Value {
  vi.stubEnv("TZ", zone);
  try {
    return work();
  } finally {
    vi.unstubAllEnvs();
  }
}

test.each([
  ["Europe/Berlin", "2030-03-31T12:00Z", "2030-03-30T23:00Z", 23],
  ["Europe/Berlin", "2030-10-27T22:30Z", "2030-10-26T22:00Z", 25],
  ["Asia/Kolkata", "2030-06-01T19:00Z", "2030-06-01T18:30Z", 24],
  // Its clocks go from 23:59 to 01:00.
  ["America/Santiago", "2024-09-08T12:00Z", "2024-09-08T04:00Z", 23],
])("in %s, the day of %s starts at %s and has %i hours", (zone, moment, start, length) => {
  inZone(zone, () => {
    const day = dayOf(time(moment));
    expect(day).toEqual({ from: time(start), to: time(start) + length * HOUR_MS });
    expect([dayOf(day.from, -1).to, dayOf(day.from, 1).from]).toEqual([day.from, day.to]);
    const { from, to } = axisOf(day, [day]);
    expect({ from, to }).toEqual(day);
  });
});

test.each([
  ["a moment", [hours(9.5, 9.5)], hours(9, 13), [9, 10, 11, 12]],
  ["late in the day", [hours(23.2, 23.4)], hours(20, 24), [20, 21, 22, 23]],
  ["a working day", [hours(8.2, 9), hours(16, 17.5)], hours(8, 18), [8, 10, 12, 14, 16]],
  ["both midnights", [hours(-1, 0.5), hours(23, 26)], DAY, [0, 3, 6, 9, 12, 15, 18, 21]],
])("the axis for %s", (_, spans, shown, ticks) => {
  expect(axisOf(DAY, spans)).toEqual({ ...shown, ticks: ticks.map(at) });
});

test.each([
  [hours(6, 12), { left: 25, width: 25, startsEarlier: false, endsLater: false }],
  [hours(-2, 6), { left: 0, width: 25, startsEarlier: true, endsLater: false }],
  [hours(18, 30), { left: 75, width: 25, startsEarlier: false, endsLater: true }],
])("a bar is cut at midnight: %#", (span, place) => {
  expect(placeOn(DAY, span)).toEqual(place);
});

test("a day holds what overlaps it, by start, and a live run lasts until now", () => {
  const episode = (id: string, from: number, to: number) =>
    ({ id, started_at: iso(from), ended_at: iso(to) }) as Episode;
  const run = (id: string, from: number, to: number | null) => {
    const ending = to === null ? { status: "running" } : { status: "failed", ended_at: iso(to) };
    return { id, created_at: iso(from), ...ending } as Run;
  };
  const episodes = [episode("tomorrow", 24, 25), episode("noon", 12, 13), episode("night", -1, 1)];
  const runs = [run("morning", 9, 10), run("yesterday", -3, -2), run("live", -5, null)];
  const stretches = dayRowsOf(DAY, episodes, runs, at(14));
  expect(stretches.map(({ id }) => id)).toEqual(["live", "night", "morning", "noon"]);
  expect(stretches[0]?.to).toBe(at(14));
});

test("deleting a day spares the next midnight, and the last hour takes in a fast clock", () => {
  expect(requestFor({ kind: "day", day: DAY }, 0)).toEqual(rangeOf(DAY));
  expect(rangeOf(DAY).to).toBe("2030-06-01T23:59:59.999Z");
  const to = "2030-06-01T12:00:05.000Z";
  expect(requestFor({ kind: "hour" }, at(12))).toEqual({ from: iso(11), to });
});

test.each([
  [0.005, "under a minute"],
  [0.999, "1 h"],
  [1.5, "1 h 30 min"],
])("%f hours read %j", (length, label) => {
  expect(lengthLabel(hours(0, length))).toBe(label);
});

test("an episode is named by what was saved, or by what was searched for", () => {
  const resources = ["a.rs", "b.rs", "src/c.rs", "src/D.rs"].map((path) => ({ path, count: 9 }));
  const changed_resources = [{ path: "src/c.rs", count: 2 }];
  const episode = {
    source: "editor",
    root: "C:\\code\\app",
    resources,
    changed_resources,
  } as Episode;
  expect(titleOf(episode)).toBe("c.rs, a.rs, b.rs +1");
  expect(titleOf(episode, ["d.rs"])).toBe("D.rs, c.rs, a.rs +1");
  expect(titleOf({ ...episode, resources: [] })).toBe("app");
  expect(summaryOf(episode)).toBe("4 files, 2 saves");
  expect(placeOf({ source: "browser", root: "https://docs.rs" })).toBe("docs.rs");
});

test.each([
  ["/code/app", "a.rs", "a.rs"],
  ["/code/app/src", "a.rs", "src/a.rs"],
  ["/", "code/app/a.rs", "a.rs"],
  ["/code/app2", "a.rs", null],
  ["https://docs.rs", "/code/app/a.rs", null],
])("in %s, %s is %j of the workspace", (root, path, own) => {
  expect(pathInWorkspace(root, path, "/code/app")).toBe(own);
});

test("the policy is read as the daemon reads it", () => {
  const selecting = (...roots: string[]): CompanionPolicy => ({
    ...EMPTY_POLICY,
    workspaces: { mode: "selected", roots },
  });
  const policies = [selecting(), selecting("/code/"), selecting("/co"), selecting("/code/app")];
  expect(policies.map((policy) => covers(policy, "/code/app"))).toEqual([false, true, false, true]);
  const inUse = { ...EMPTY_POLICY, apps: ["org.Vim"] };
  const suggested = [EMPTY_POLICY, inUse, ...policies].map((policy) =>
    suggestedScope(policy, "/code/app"),
  );
  expect(suggested).toEqual(["this", "all", "this", "listed", "listed", "this"]);
  expect(allowApp("org.vim")(inUse)).toEqual({ apps: ["org.Vim"] });
});

test.each([
  [{}, "Recording"],
  [{ reason: "capture-not-owned" }, "Not recording"],
  [{ port: null }, "Not recording"],
  [{ error: "the policy cannot be read" }, "Not recording"],
])("switched on with %j, it reads %j", (fields, label) => {
  const status = { capture: "on", reason: null, port: 1, error: null, ...fields };
  expect(captureWords(status as CompanionStatus).label).toBe(label);
});

test("a busy port and an unknown cause are still explained", () => {
  const words = (port: number | null) => portWords({ port, port_note: "busy" } as CompanionStatus);
  expect(words(null)).toMatch(/^busy\. No editor can report/);
  expect(words(1)).toMatch(/^busy\. A companion/);
  expect(dropsOf({ denied: 1, new_cause: 2 })).toEqual([
    { amount: 2, why: "new cause" },
    { amount: 1, why: "from a path that you deny" },
  ]);
});

test("a hand-over is claimed or expires, and one that is withdrawn is no news", () => {
  const pairing = (name: string, until?: number) =>
    ({ name, waiting_until: until === undefined ? null : iso(until) }) as Pairing;
  const waiting = [pairing("claimed", 2), pairing("waits", 2), pairing("withdrawn", 2)];
  const before = [...waiting, pairing("expired", 1), pairing("unpaired"), pairing("stays")];
  const after = [pairing("claimed"), pairing("waits", 2), pairing("stays")];
  const ended = endedHandOvers(before, after, at(1));
  expect(ended.map(({ pairing, claimed }) => [pairing.name, claimed])).toEqual([
    ["claimed", true],
    ["expired", false],
  ]);
});

test("tests that failed outweigh a later build, until they pass", () => {
  const outcome = (...results: string[]) => {
    const verifications = results.map((text) => {
      const [kind, result] = text.split(" ");
      return { kind, result };
    });
    return outcomeOf({ verifications } as Episode)?.result;
  };
  expect(outcome("build success", "test failure")).toBe("failure");
  expect(outcome("build success", "test success", "test failure")).toBe("success");
  expect(outcome()).toBeUndefined();
});
