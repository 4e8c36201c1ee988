// The logic behind the launch form, review comments and dispositions.
import type { Agent, Run } from "@sidebench/client";
import {
  dateInputValue,
  kindLabel,
  laterTimes,
  missingInput,
} from "@sidebench/client/display/attention";
import { chooseAgent, timeoutOf } from "@sidebench/client/display/launch";
import { nameOfRun, usageLabel } from "@sidebench/client/display/runs";
import type { PatchLine } from "@sidebench/components";
import { expect, test } from "vitest";
import { anchorsOf, commentOf, draftsIn, placeComment } from "../src/features/review/comments";
import { lineOf } from "../src/shared/lib/clashes";

test.each([
  ["d", "d"],
  ["a", "c"],
  ["b", "c"],
  ["", "c"],
])("with %j remembered, the agent is %j", (remembered, chosen) => {
  const agents = [
    { name: "a", installed: false, error: null },
    { name: "b", installed: true, error: "broken" },
    { name: "c", installed: true, error: null },
    { name: "d", installed: true, error: null },
  ] as Agent[];
  expect(chooseAgent(agents, remembered)?.name).toBe(chosen);
});

test("a time limit is whole seconds, or none", () => {
  expect(["", "0", "0.001", "1.5"].map(timeoutOf)).toEqual([undefined, undefined, 1, 90]);
});

test.each([
  [[1_234, 200_000, 1.5, "USD"], "1.2K of 200K tokens · 1.50 USD"],
  [[900, 0, null, null], "900 tokens"],
  [[0, 1_000_000, 0.0042, "EUR"], "0 of 1M tokens · 0.0042 EUR"],
] as const)("usage %j reads %j", ([context_tokens, context_size, cost, currency], label) => {
  expect(usageLabel({ context_tokens, context_size, cost, currency })).toBe(label);
});

test.each([
  ["in place", { line: 10, quote: "x" }, { line: 10, text: "Why?" }],
  ["on the nearest of equal lines", { line: 15, quote: "x" }, { line: 12, text: "Why?" }],
  [
    "on a removed line",
    { line: 3, quote: "y", removed: true },
    { line: 10, text: "On the removed line “y”: Why?" },
  ],
  [
    "on a line that is gone",
    { line: 3, quote: "z" },
    { line: 3, text: "On the earlier line “z”: Why?" },
  ],
])("a comment %s", (_, spot, expected) => {
  const lines: PatchLine[] = [
    { kind: "context", text: "x", newLine: 10 },
    { kind: "removed", text: "y" },
    { kind: "added", text: "y", newLine: 11 },
    { kind: "context", text: "x", newLine: 12 },
  ];
  const spots = anchorsOf([{ file: { path: "a" }, blocks: [{ hunks: [], pieces: [{ lines }] }] }]);
  const placed = placeComment({ id: "1", path: "a", removed: false, ...spot }, spots);
  expect(commentOf(placed, " Why?\n")).toEqual({ path: "a", ...expected });
});

test("what is not a draft is left in storage", () => {
  const draft = { id: "1", path: "a", line: 1, quote: "", removed: false };
  expect([draftsIn("junk"), draftsIn([null, 7, { id: "2" }, draft])]).toEqual([[], [draft]]);
});

const NOW = new Date(2030, 0, 31, 23, 30);

test.each([
  ["resolved", "", "", null],
  ["snoozed", "", "", "Choose a time in the future."],
  ["snoozed", "", dateInputValue(NOW), "Choose a time in the future."],
  ["snoozed", "", "2030-02-01T09:00", null],
  ["expected", " ", "2030-02-01T09:00", "Say why it is expected."],
  ["expected", "A rebase", "2030-02-01T09:00", null],
] as const)("%s with the note %j until %j lacks %j", (state, note, until, lack) => {
  expect(missingInput(state, note, until, NOW)).toBe(lack);
});

test("the times on offer are local", () => {
  const times = ["2030-02-01T00:30", "2030-02-01T09:00", "2030-02-07T09:00"];
  expect(Object.values(laterTimes(NOW))).toEqual(times);
});

test.each([
  [{ playbook: "fix", agent: "claude" }, "fix"],
  [{ playbook: null, agent: "claude" }, "claude"],
  [{ playbook: null, agent: null }, "make"],
])("the run %j has the name that its changes have, %j", (fields, name) => {
  expect(nameOfRun({ ...fields, title: "make" } as Run)).toBe(name);
});

test("a kind from a later release has a name", () => {
  expect(kindLabel("out_of_credit")).toBe("out of credit");
});

test("kept lines are found from the start of a line, whatever the line ends", () => {
  const text = "ab\r\nb\r\nc\r\n";
  expect(["ab\n", "b\nc\n", "z\n"].map((lines) => lineOf(lines, text))).toEqual([1, 2, undefined]);
});
