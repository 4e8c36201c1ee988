import { expect, test } from "vitest";
import type { AppliedFile, Author, Run } from "../src";
import { applyNotes, applySummary, branchConsent, describeApplyDryRun } from "../src/display/apply";
import { authorsToName, isByRun } from "../src/display/authors";
import { asDecided, conflictReason, fileChoices, type Decision } from "../src/display/settling";
import { describeWorktree } from "../src/display/worktrees";

function file(path: string, fields: Partial<AppliedFile> = {}) {
  return { path, from: null, kind: "modified", stamp: `#${path}`, ...fields } as AppliedFile;
}

test.each([
  [{ to_apply: 2, applied_at: "2026-01-01T00:00:00Z" }, /^2 files to apply\.$/],
  [{ to_apply: 0, applied_at: "2026-01-01T00:00:00Z" }, /^Applied .*Nothing is left to apply\.$/],
  [{ to_apply: 0 }, /^Nothing is left to apply\.$/],
  [{ to_apply: null }, /is gone/],
])("the ended run's worktree %j reads %s", (worktree, words) => {
  expect(describeWorktree(worktree as NonNullable<Run["worktree"]>, false)).toMatch(words);
});

test("a file's notes say what its patch does not, and an unknown conflict still has words", () => {
  expect(applyNotes(file("b", { kind: "moved", from: "a", merged: true }))).toEqual([
    "moved from a",
    "merged with the workspace's changes",
    "cannot be undone",
  ]);
  expect(conflictReason("from_a_later_release")).toBe("It cannot be merged with the workspace's.");
});

test("a conflict that no file has is a refusal, even with nothing to list", () => {
  for (const files of [[], [file("a")]]) {
    expect(describeApplyDryRun({ conflict: true, files })).toContain("cannot be applied");
  }
});

test.each([
  ["touching", ["both", "workspace", "run"]],
  ["merge_attribute", ["workspace", "run"]],
  ["unresolved", ["workspace"]],
  ["path_taken", ["workspace"]],
] as const)("a %s conflict can keep %j", (reason, sides) => {
  expect(fileChoices(file("a", { reason })).map(({ keep }) => keep)).toEqual(sides);
});

test("a request has the stamps and the decisions of its own files, and no others", () => {
  const decisions = new Map<string, Decision>([
    ["typed", { content: "" }],
    ["new", { keep: "workspace" }],
    ["left out", { keep: "both" }],
  ]);
  const files = [file("clean"), file("typed"), file("new", { from: "old" })];
  const request = asDecided(files, decisions);
  expect(request).toEqual({
    expected_stamps: ["#clean", "#typed", "#new"],
    settlements: [
      { path: "typed", content: "" },
      { path: "old", keep: "workspace" },
    ],
    join: false,
  });
  expect(applySummary([file("clean"), file("typed"), file("old")], request.settlements)).toBe(
    "Applied 2 files to the workspace. Kept the workspace's version of old.",
  );
});

test("the question about a branch names both", () => {
  expect(branchConsent({ from: "main", to: "HEAD" })).toMatch(/“main” to a detached HEAD$/);
});

test("a review names authors only where the run was not alone", () => {
  const [run, person] = [{ run_id: "r" }, { run_id: null }] as [Author, Author];
  const seen = [undefined, [run], [run, person], [person]].map((authors) => {
    return [authorsToName({ authors }, "r").length, isByRun({ authors }, "r")];
  });
  expect(seen).toEqual([
    [0, true],
    [0, true],
    [2, true],
    [1, false],
  ]);
});
