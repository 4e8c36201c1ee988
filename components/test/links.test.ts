// Where a link in Markdown may lead.
import { expect, test } from "vitest";
import { linkTarget } from "../src/markdown/links";

test.each([
  ["https://example.invalid/", { kind: "web" }],
  ["../README.md#top", { kind: "file", path: "README.md" }],
  ["a%20b.md", { kind: "file", path: "docs/a b.md" }],
  ["../../outside", null],
  ["javascript:alert(1)", null],
  ["//example.invalid/", null],
  ["%zz", null],
])("the link %j", (href, target) => {
  expect(linkTarget("docs/page.md", href)).toEqual(target);
});
