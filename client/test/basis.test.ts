// The sentence that says how an author is known.
import { expect, test } from "vitest";
import type { Author, Basis } from "../src";
import { whyCredited } from "../src/display/basis";

function why(basis: string | null, kind: Author["kind"] = "run") {
  return whyCredited({ author: { kind } as Author, basis: basis as Basis | null });
}

test.each([
  ["token", "through Sidebench"],
  ["traced", "Traced: its process"],
  ["tool_call", "by its tool call"],
  ["editor", "by the editor's report"],
  ["timing", "by timing"],
  ["assigned", "Assigned"],
])("the basis %s is worded with %j", (basis, words) => {
  expect(why(basis)).toContain(words);
});

test("several possible authors are not spoken of as one", () => {
  expect(why("traced", "ambiguous")).toContain("more than one program");
  expect(why("timing", "ambiguous")).toContain("each of them");
});

test("nothing is said without a basis, or of Sidebench's own changes", () => {
  expect(why("none", "outside")).toBeNull();
  expect(why(null)).toBeNull();
  expect(why("token", "sidebench")).toBeNull();
});

test("a basis from a newer daemon is shown by its name", () => {
  expect(why("signed_commit")).toBe("Credited by signed commit.");
});
