// The journal's layouts: blame under unsaved edits, blocks of hunks, and lanes.
import type { Author, BlameRange, DiffHunk } from "@sidebench/client";
import { expect, test } from "vitest";
import { lanesOf } from "../src/features/journal/lanes";
import { blocksOf } from "../src/features/review/blocks";
import { creditLines } from "../src/shared/editor/credits";
import { toText } from "../src/shared/editor/text";

const author = (name: string, kind: Author["kind"] = "run"): Author => {
  return { kind, name, run_id: null, invocation_id: null, candidates: [] };
};

test.each([
  ["one\ntwo\nthree\n", "aab-"],
  ["new\none\ntwo\nthree\n", "*aab-"],
  ["one\ntwo!\nthree\n", "a*b-"],
  ["one\ntwo\n\nthree\n", "aa*b-"],
  ["three\n", "b-"],
  ["one\ntwo\nthree\nfour", "aab*"],
])("the lines of %j are credited as %s", (typed, expected) => {
  const range = (name: string, start: number, lines: number): BlameRange => {
    const credit = { author: author(name), certainty: "exact", basis: "token" } as const;
    return { start, lines, change_id: 1, at: null, ...credit };
  };
  const blame = { text: toText("one\ntwo\nthree\n"), ranges: [range("a", 1, 2), range("b", 3, 1)] };
  const credits = creditLines(blame, toText(typed));
  const letters = credits.map((by) => (by === "unsaved" ? "*" : (by?.author?.name ?? "-")));
  expect(letters.join("")).toBe(expected);
});

/** Capitalises one line of a file that has a letter on each, with two lines of context. */
function capitalise(letter: string): DiffHunk {
  const lines = [..."abcdefghijkl"].map((text) => `${text}\n`);
  const at = lines.indexOf(`${letter}\n`);
  return {
    ...{ id: letter, line: at + 1, state: "applied", note: null, added: 1, removed: 1 },
    ...{ old_start: at + 1, old_lines: 1, new_start: at + 1, new_lines: 1 },
    removed_text: `${letter}\n`,
    added_text: `${letter.toUpperCase()}\n`,
    context_before: lines.slice(Math.max(at - 2, 0), at).join(""),
    context_after: lines.slice(at + 1, at + 3).join(""),
  };
}

test.each([
  ["a", ["aAbc"]],
  ["cd", ["abcCdDef"]],
  ["cf", ["abcCdefFgh"]],
  ["ch", ["abcCdefghHij"]],
  ["ci", ["abcCde", "ghiIjk"]],
])("hunks on lines %s are laid out as %j", (letters, expected) => {
  const blocks = blocksOf([...letters].map(capitalise), "");
  const texts = blocks.map(({ pieces }) => pieces.flatMap(({ lines }) => lines));
  expect(texts.map((lines) => lines.map(({ text }) => text).join(""))).toEqual(expected);
});

test("lines are numbered as on disk, around a deletion and a hunk that is undone", () => {
  const deletion = { ...capitalise("a"), new_start: 0, new_lines: 0, added_text: "" };
  const undone: DiffHunk = { ...capitalise("d"), state: "undone", new_start: 9, line: 3 };
  const [block] = blocksOf([deletion, undone], "");
  const lines = block?.pieces.flatMap((piece) => piece.lines);
  expect(lines?.map(({ newLine = "-", text }) => newLine + text).join(" ")).toBe(
    "-a 1b 2c 3d -D 4e 5f",
  );
});

test("a moved block is in the file's order, with context, if the patch shows that", () => {
  const moved: DiffHunk = {
    ...capitalise("a"),
    ...{ old_lines: 5, new_lines: 5, added_text: "a\n", context_after: "f\n" },
  };
  function layOut(patch: string): string[] {
    return blocksOf([moved, capitalise("j")], patch).map(({ pieces }) => {
      const lines = pieces.flatMap((piece) => piece.lines);
      return lines.map(({ newLine = "", text }) => newLine + text).join("|");
    });
  }
  expect(layOut("@@ -1,6 +1,6 @@\n-a\n b\n c\n d\n e\n+a\n f\n")).toEqual([
    "a|⋯ 4 lines in between|5a|6f",
    "8h|9i|j|10J|11k|12l",
  ]);
  expect(layOut("")[0]).toBe("Between lines 1 and 5|a|a");
});

test("a lane spans its author's rows, and the person's comes first", () => {
  const rows = [author("z"), author("page", "person"), author("a"), author("owner", "person")];
  expect(lanesOf(rows).map(({ author, first, last }) => [author.name, first, last])).toEqual([
    ["page", 1, 3],
    ["a", 2, 2],
    ["z", 0, 0],
  ]);
});
