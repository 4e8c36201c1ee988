// The page's handling of text: line ends, edits, indentation and clashes.
import { ChangeSet } from "@codemirror/state";
import { expect, test } from "vitest";
import { detectIndent } from "../src/shared/editor/indentation";
import { editsBetween, fromDisk, placeInRewrite, toText } from "../src/shared/editor/text";
import { bothSides } from "../src/shared/lib/clashes";

test.each([
  ["a\r\nb\r\n", "a\nb\n"],
  ["a\r\nb\nc", "a\nb\nc"],
  ["a\rb\n", "a\rb\n"],
  ["a\r\r\nb\r\n", "a\r\r\nb\r\n"],
])("%j is held as %j", (disk, held) => {
  expect(fromDisk(disk).toString()).toBe(held);
});

test.each([
  ["", "a\n"],
  ["a\nb\n", ""],
  ["a 😀 b", "a 😁 b"],
  ["a\rb\n", "a\rb\rc\n"],
])("the edits from %j lead to %j", (before, after) => {
  const edits = editsBetween(toText(before), toText(after));
  expect(edits.apply(toText(before)).toString()).toBe(after);
});

test("a position between two changes keeps its place in the text", () => {
  const before = "one\nmiddle\nthree\n";
  const after = "zero\none\nmiddle\n3\n";
  const edits = editsBetween(toText(before), toText(after));
  expect(edits.mapPos(before.indexOf("ddle"))).toBe(after.indexOf("ddle"));
});

test("a position inside a rewrite keeps its line and column", () => {
  const before = toText("a\nbb\ncc\nd");
  const after = toText("xxx\nyyy\nzzz\nw");
  const edits = ChangeSet.of({ from: 0, to: before.length, insert: after }, before.length);
  expect(placeInRewrite(before.line(3).from + 1, before, after, edits)).toBe(
    after.line(3).from + 1,
  );
});

test.each([
  ["a.py", "if a:\n  if b:\n    c\n  d", "  "],
  ["a.ts", "{\n    a\n    {\n        b\n    }\n}", "    "],
  ["a.c", "/*\n * note\n * note\n */\n{\n\ta\n}", "\t"],
  ["Makefile", "", "\t"],
  ["a.ts", "", "  "],
  ["a.rs", "", "    "],
])("%s holding %j indents with %j", (path, text, unit) => {
  expect(detectIndent(path, text.split("\n"))).toBe(unit);
});

test.each([
  ["a\n", "b\n", "a\nb\n"],
  ["a", "b", "a\nb"],
  ["", "b\n", "b\n"],
  ["a", "", "a"],
])("keeping both %j and %j gives %j", (mine, theirs, both) => {
  expect(bothSides(mine, theirs)).toBe(both);
});
