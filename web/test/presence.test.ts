// What of presence is shown, and where.
import { affectsWork, type PresentAuthor } from "@sidebench/client";
import { expect, test } from "vitest";
import { byFolder, withFiles } from "../src/features/presence/presence";

type State = PresentAuthor["state"];
const person = (state: State): PresentAuthor => ({ kind: "person", name: "owner", state });
const run = (id: string, state: State): PresentAuthor => ({
  kind: "run",
  name: "robot",
  run_id: id,
  state,
});

test("an event replaces only its files, writers come first, and the person's tabs are left out", () => {
  const before = withFiles(new Map(), [
    { path: "same", authors: [person("unsaved"), run("1", "reading"), run("2", "writing")] },
    { path: "left", authors: [run("1", "writing")] },
    { path: "saved", authors: [person("unsaved")] },
  ]);
  const now = withFiles(before, [
    { path: "left", authors: [] },
    { path: "saved", authors: [person("reading")] },
  ]);
  expect([...now]).toEqual([
    ["same", [run("2", "writing"), person("unsaved"), run("1", "reading")]],
  ]);
  expect(now.get("same")).toBe(before.get("same"));
});

test("a folder has everyone beneath it once, but not this window's unsaved text", () => {
  const files = Array.from({ length: 1_000 }, (_, index) => ({
    path: `src/deep/${index}`,
    authors: [run("1", "writing"), run("2", "reading")],
  }));
  files.push({ path: "src/a", authors: [run("1", "reading"), run("2", "writing")] });
  files.push({ path: "docs/a", authors: [person("unsaved")] });
  files.push({ path: "own/a", authors: [person("unsaved")] });
  expect([...byFolder(withFiles(new Map(), files), new Set(["own/a"]))]).toEqual([
    ["src", [run("1", "writing"), run("2", "writing")]],
    ["src/deep", [run("1", "writing"), run("2", "reading")]],
    ["docs", [person("unsaved")]],
    ["own", []],
  ]);
});

test("the event does not have git asked again", () => {
  const data = { root: "/", files: [], truncated: false };
  expect(affectsWork({ type: "editor::presence", data })).toBe(false);
});
