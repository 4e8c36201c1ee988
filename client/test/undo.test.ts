// What an undo asks, and what is said of it afterwards.
import { expect, test } from "vitest";
import type { UndoneFile, UndoReport } from "../src";
import { summary, undoChoices } from "../src/display/undo";

const REVERTED: UndoneFile = {
  ...{ path: "a", outcome: "reverted", changed: true, patch: "", reasons: [] },
  ...{ elsewhere: null, unstaged: false, moved_to: null, deleted: false, kept: null },
};
const KEPT: UndoneFile = { ...REVERTED, path: "b", outcome: "kept", changed: false };
const CHANGED: UndoneFile = { ...KEPT, reasons: ["changed_since"] };
const STASHED: UndoneFile = { ...KEPT, reasons: ["elsewhere"], elsewhere: "the stash stash@{0}" };
const IN_USE: UndoneFile = { ...KEPT, reasons: ["in_use"] };
const HELD_BACK: UndoReport = {
  ...{ root: "/", undo_id: null, files: [], workspace_files: [], warnings: [] },
  ...{ complete: false, held_back: true },
};

test.each([
  [["Undo only the rest", "Undo all of it"], [REVERTED, CHANGED], []],
  [["Undo only the rest", "Undo all of it"], [REVERTED], [CHANGED]],
  [["Undo all of it"], [CHANGED], []],
  [["Undo only the rest"], [REVERTED, STASHED], []],
  [["Undo all that is here"], [CHANGED, STASHED], []],
  [[], [STASHED], []],
  [["Undo only the rest"], [REVERTED, IN_USE], []],
  [["Undo all that is not in use"], [CHANGED, IN_USE], []],
  [[], [IN_USE], []],
])("an undo that is held back offers %j", (labels, files, workspace_files) => {
  const choices = undoChoices("Undo", { ...HELD_BACK, files, workspace_files });
  expect(choices.map(({ label }) => label)).toEqual(labels);
});

test("a summary names the workspace, the index and each warning", () => {
  const report: UndoReport = {
    ...{ ...HELD_BACK, held_back: false, undo_id: "u", warnings: ["The index is locked"] },
    files: [REVERTED],
    workspace_files: [{ ...REVERTED, unstaged: true }],
  };
  expect(summary("Undo", report)).toBe(
    "Undone in a, in the worktree and the workspace. Unstaged a in git. The index is locked.",
  );
});
