// Where a link in Markdown may lead.
import { expect, test } from "vitest";
import { linkTarget } from "../src/markdown/links";

test.each([
  ["https://example.invalid/", { kind: "web" }],
  ["../README.md#top", { kind: "file", path: "README.md", section: "top" }],
  ["a%20b.md", { kind: "file", path: "docs/a b.md" }],
  ["a.py:40", { kind: "file", path: "docs/a.py", line: 40 }],
  ["/src/a.py:40:5", { kind: "file", path: "src/a.py", line: 40 }],
  ["a.py?plain=1#L40-L45", { kind: "file", path: "docs/a.py", line: 40 }],
  ["#L40", { kind: "file", path: "docs/page.md", line: 40 }],
  ["#caf%C3%A9", { kind: "section", name: "café" }],
  ["page.md#Links", { kind: "section", name: "Links" }],
  ["javascript:alert(1):40", null],
  ["../../outside", null],
  ["javascript:alert(1)", null],
  ["//example.invalid/", null],
  ["%zz", null],
])("the link %j", (href, target) => {
  expect(linkTarget("docs/page.md", href)).toEqual(target);
});
