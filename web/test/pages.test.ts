// How files are divided into pages.
import { expect, test } from "vitest";
import { pagesOf } from "../src/shared/lib/pages";

test.each([
  [[], [0]],
  [[1, 1, 1], [3]],
  [
    [1, 1, 1, 1],
    [3, 1],
  ],
  [
    [90_000, 1, 30_000, 30_000],
    [1, 2, 1],
  ],
])("patches of the lengths %j make pages of %j files", (lengths, sizes) => {
  const files = lengths.map((length, at) => ({ path: String(at), patch: "x".repeat(length) }));
  const pages = pagesOf(files, 3);
  expect(pages.map((page) => page.length)).toEqual(sizes);
  expect(pages.flat()).toEqual(files);
});
