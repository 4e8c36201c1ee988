// How the page reads what is typed or linked: palette queries, keys, globs, paths and links.
import { expect, test } from "vitest";
import { globsOf } from "../src/features/search/hits";
import { afterMove } from "../src/shared/lib/paths";
import { commandFor } from "../src/shared/lib/shortcuts";
import { parseQuery } from "../src/shell/palette-query";

test.each([
  ["main", { kind: "files", name: "main", place: undefined }],
  ["main.rs:", { kind: "files", name: "main.rs", place: undefined }],
  ["main.rs:12:5", { kind: "files", name: "main.rs", place: { line: 12, from: 4, isInTab: true } }],
  ["a:b.txt", { kind: "files", name: "a:b.txt", place: undefined }],
  [":7", { kind: "line", place: { line: 7, from: 0, isInTab: true } }],
  ["> Git  push", { kind: "commands", words: ["git", "push"] }],
])("the palette reads %j", (text, query) => {
  expect(parseQuery(text)).toEqual(query);
});

const NONE = { ctrlKey: false, metaKey: false, altKey: false, shiftKey: false };

test.each([
  ["Ctrl+S", { key: "s", code: "KeyS", ctrlKey: true }, false, "save"],
  ["Ctrl+S in Cyrillic", { key: "ы", code: "KeyS", ctrlKey: true }, false, "save"],
  ["Ctrl+O in Dvorak", { key: "o", code: "KeyS", ctrlKey: true }, false, undefined],
  ["AltGr+Z", { key: "ż", code: "KeyZ", ctrlKey: true, altKey: true }, false, undefined],
  ["⌘S", { key: "s", code: "KeyS", metaKey: true }, true, "save"],
  ["⌥W, which types", { key: "∑", code: "KeyW", altKey: true }, true, undefined],
  ["⌃⌥W", { key: "∑", code: "KeyW", ctrlKey: true, altKey: true }, true, "close"],
])("%s", (_, keys, mac, command) => {
  expect(commandFor({ ...NONE, ...keys }, mac)).toBe(command);
});

test("globs are split at commas outside braces", () => {
  expect(globsOf("*.{ts,tsx}, docs/**,")).toEqual(["*.{ts,tsx}", "docs/**"]);
});

test("a move takes whole segments only", () => {
  const moved = ["src", "src/a", "src2/a"].map((path) => afterMove(path, "src", "lib"));
  expect(moved).toEqual(["lib", "lib/a", "src2/a"]);
});
