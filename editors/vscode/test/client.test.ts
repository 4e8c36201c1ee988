// The client half's pure parts: paths, line credits, hunks, typed times and outside text.
import type { BlameRange, DiffHunk } from "@sidebench/client";
import { expect, test } from "vitest";
import { daemonPath, Places } from "../src/client/daemon/places";
import { blockAt, blocksOf } from "../src/client/diffs/blocks";
import { escapeMarkup, oneLine, promptDocument } from "../src/client/display/labels";
import { blamedSpansOf, spansWithCodeLens } from "../src/client/files/blamed-spans";
import { intervalOf } from "../src/client/mutations/schedules";
import { typedTime } from "../src/client/mutations/times";

const places = new Places(
  ["/real/shop", "/real/shop-two", "/all/lib", "/other"],
  [
    { path: "/link/web", realPath: "/real/shop/web" },
    { path: "/all", realPath: "/all" },
  ],
);

test("a window's workspaces are those above its folders and those beneath them", () => {
  expect(places.windowRoots).toEqual(["/real/shop", "/all/lib"]);
});

test.each([
  ["/link/web/a.ts", "/real/shop", "web/a.ts"],
  ["/link/web/..odd", "/real/shop", "web/..odd"],
  ["/real/shop/README.md", "/real/shop", "README.md"],
  ["/real/shop-two/a", "/real/shop-two", "a"],
])("%s is found in its workspace, and back", (file, root, path) => {
  expect(places.locate(file)).toEqual({ root, path });
  expect(places.fileOf({ root, path })).toBe(file);
});

test("what is outside every workspace has no place, and an agent's link cannot lead there", () => {
  expect(places.locate("/all/notes.txt")).toBeUndefined();
  expect(places.fileOf({ root: "/other", path: "a/../../etc/passwd" })).toBeUndefined();
});

const WORKTREE = { root: "/home/.sidebench/w/shop", run_id: "run", main_root: "/shop" };
const windowOn = (path: string, workspaces = ["/shop", "/other"]) =>
  new Places(workspaces, [{ path, realPath: path }], [WORKTREE]);

test("a workspace's window has its worktrees' records, and a worktree's has only its own run's", () => {
  const main = windowOn("/shop");
  const own = windowOn(WORKTREE.root);
  expect([main.windowRoots, own.windowRoots]).toEqual([["/shop"], [WORKTREE.root]]);
  const concerned = (root: string, runId: string | null) =>
    [main, own, windowOn("/other")].map((window) => window.concerns(root, runId));
  expect(concerned(WORKTREE.root, null)).toEqual([true, true, false]);
  expect(concerned("/shop", "run")).toEqual([true, true, false]);
  expect(concerned("/shop", "another")).toEqual([true, false, false]);
});

test("a worktree is not taken for a part of a workspace that holds the home", () => {
  const home = windowOn("/home", ["/home"]);
  expect(home.windowRoots).toEqual(["/home"]);
  expect(home.locate(`${WORKTREE.root}/a`)).toEqual({ root: WORKTREE.root, path: "a" });
});

test("an embedded editor's folder stands for the daemon's root", () => {
  const folder = { path: "/far/shop", realPath: WORKTREE.root };
  expect(daemonPath("/far/shop/src", folder)).toBe(`${WORKTREE.root}/src`);
  expect(daemonPath("/far/shop-two", folder)).toBe("/far/shop-two");
  const far = new Places([WORKTREE.root], [folder], [WORKTREE]);
  expect(far.windowRoots).toEqual([WORKTREE.root]);
  expect(far.locate("/far/shop/a")).toEqual({ root: WORKTREE.root, path: "a" });
  expect(far.fileOf({ root: WORKTREE.root, path: "a" })).toBe("/far/shop/a");
});

const blame = (start: number, lines: number, run_id: string) =>
  ({ start, lines, author: { run_id } }) as BlameRange;
const linesIn = (stretches: ReturnType<typeof blamedSpansOf>) =>
  stretches.map(({ first, last, blame }) => `${blame.author?.run_id} ${first}-${last}`).join(", ");

test.each([
  ["a\nb\nc\nd\ne\n", "x 1-3, y 4-4"],
  ["a\r\nb\r\nc\r\nd\r\ne\r\n", "x 1-3, y 4-4"],
  ["new\na\nb\nc\nd\ne\n", "x 2-4, y 5-5"],
  ["a\nb\nmine\nd\ne\n", "x 1-1, x 3-3, y 4-4"],
  ["a\nb\nnew\nc\nd\ne", "x 1-1, x 3-4, y 5-5"],
  ["b\nd\n", "x 0-1"],
  ["", ""],
])("blame follows the editor's text %j", (edited, expected) => {
  const blamed = { text: "a\nb\nc\nd\ne\n", ranges: [blame(2, 3, "x"), blame(5, 1, "y")] };
  expect(linesIn(blamedSpansOf(blamed, edited))).toBe(expected);
});

test("a run's lines that are close together share a CodeLens", () => {
  const text = Array.from({ length: 30 }, (_, line) => line).join("\n");
  const ranges = [blame(1, 1, "x"), blame(4, 1, "x"), blame(5, 1, "y"), blame(20, 2, "y")];
  expect(linesIn(spansWithCodeLens(blamedSpansOf({ text, ranges }, text)))).toBe(
    "x 0-0, y 4-4, y 19-20",
  );
});

test("lines with another basis get their own CodeLens, since its tooltip gives the basis", () => {
  const text = "a\nb\n";
  const ranges: BlameRange[] = [
    { ...blame(1, 1, "x"), basis: "tool_call" },
    { ...blame(2, 1, "x"), basis: "timing" },
  ];
  expect(linesIn(spansWithCodeLens(blamedSpansOf({ text, ranges }, text)))).toBe("x 0-0, x 1-1");
});

const hunk = (new_start: number, new_lines: number, more = {}) =>
  ({
    new_start,
    new_lines,
    added: new_lines,
    line: new_start,
    note: null,
    state: "applied",
    added_text: "",
    removed_text: "",
    ...more,
  }) as DiffHunk;

test("hunks that touch are one block, and the cursor finds it", () => {
  const blocks = blocksOf([
    hunk(0, 0, { note: "moved from a" }),
    hunk(1, 1),
    hunk(2, 2),
    hunk(6, 0),
    hunk(9, 1, { state: "changed" }),
  ]);
  expect(blocks.map(({ place, hunks, state }) => [place, hunks.length, state])).toEqual([
    ["moved from a", 1, null],
    ["Lines 1–3", 2, null],
    ["Line 7", 1, null],
    ["Line 9", 1, "changed since"],
  ]);
  const found = [3, 4, 6, 7, 8].map((line) => blockAt(blocks, line)?.place);
  expect(found).toEqual(["Lines 1–3", undefined, "Line 7", "Line 7", undefined]);
});

test("an undone hunk is a block apart that no cursor finds, and a moved block yields to those within", () => {
  const blocks = blocksOf([
    hunk(1, 9, { added: 2 }),
    hunk(3, 1),
    hunk(40, 3, { state: "undone", line: 4, old_lines: 1 }),
    hunk(12, 1, { state: "elsewhere" }),
  ]);
  expect(blocks.map(({ place, state }) => [place, state])).toEqual([
    ["Between lines 1 and 9", null],
    ["Line 3", null],
    ["Line 4", "undone"],
    ["Line 12", "elsewhere"],
  ]);
  expect([3, 4].map((line) => blockAt(blocks, line))).toEqual([blocks[1], blocks[0]]);
});

test.each([
  ["30 minutes", 1800],
  ["2h", 7200],
  ["1 Day", 86_400],
  ["5 mins", 300],
  ["90s", 90],
  ["5 ms", undefined],
  ["2 months", undefined],
  ["1.5 hours", undefined],
  ["30", undefined],
])("the interval %j", (text, seconds) => expect(intervalOf(text)?.every_s).toBe(seconds));

test.each([
  ["2031-03-04 9:05", new Date(2031, 2, 4, 9, 5)],
  ["2031-03-04t21:05", new Date(2031, 2, 4, 21, 5)],
  ["2031-02-30 09:00", undefined],
  ["2031-03-04", undefined],
  ["5", undefined],
])("the time %j", (text, time) => expect(typedTime(text)).toEqual(time));

test("outside text makes no link, icon or hidden character, and is cut between characters", () => {
  expect(escapeMarkup("[a](command:b) $(c) \u202e")).toBe(
    "[a]\u2060(command:b) $\u2060(c) \\u{202e}",
  );
  expect(escapeMarkup("👩\u200d💻 r\u200dm")).toBe("👩\u200d💻 r\\u{200d}m");
  expect(oneLine(" a\n\tb 😀😀 ", 5)).toBe("a b 😀…");
});

test("a canvas's prompt is shown whole, with hidden characters spelled out and the way to send it", () => {
  const long = "line\n".repeat(500);
  const asked = {
    extension_id: "a",
    instance_id: null,
    title: "Board",
    prompt: `${long}\u202eend`,
  };
  const text = promptDocument("1f", asked);
  expect(text).toContain("sidebench canvas send 1f RUN");
  expect(text.endsWith(`\n\n${long}\\u{202e}end\n`)).toBe(true);
  expect(promptDocument("1f", undefined)).toContain("no longer waiting");
});
