// Parsing a unified diff into numbered lines.
import { expect, test } from "vitest";
import { parsePatch } from "../src/diff/patch";

test("a patch's lines are numbered, even those that look like headers", () => {
  const patch = "--- a/f\n+++ b/f\n@@ -7,2 +9,2 @@\n same\r\n--- old\n+++ new\n\\ No newline\n";
  expect(parsePatch(patch)).toEqual([
    { kind: "hunk", text: "@@ -7,2 +9,2 @@" },
    { kind: "context", text: "same", oldLine: 7, newLine: 9 },
    { kind: "removed", text: "-- old", oldLine: 8 },
    { kind: "added", text: "++ new", newLine: 10 },
    { kind: "note", text: "No newline" },
  ]);
});
