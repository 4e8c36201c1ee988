// Which saved line a hover asks about.
import { expect, test } from "vitest";
import { savedLineOf } from "../src/client/files/blamed-spans";

test("a line is followed past unsaved edits, and an edited one has no saved line", () => {
  const saved = "a\nb\nc\nd\ne";
  const edited = "new\r\na\r\nB\r\nc\r\ne";
  const lines = [0, 1, 2, 3, 4].map((line) => savedLineOf(saved, edited, line));
  expect(lines).toEqual([undefined, 0, undefined, 2, 4]);
});
