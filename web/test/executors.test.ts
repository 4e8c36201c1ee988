import type {
  Agent,
  AppliedFile,
  EditorList,
  Executor,
  ExecutorCheck,
  ListedEditor,
  Run,
  Schedule,
} from "@sidebench/client";
import { canResume } from "@sidebench/client/display/runs";
import { applyNotes, conflictReason, executorLabel } from "@sidebench/client/display/worktrees";
import { expect, test } from "vitest";
import { canEmbed, chooseEditor, onHost } from "../src/features/ide/choice";
import { agentsOn } from "../src/features/launch/executor-agents";
import { resolveTask, taskOf } from "../src/features/launch/task";
import { clashesIn, differencesIn } from "../src/features/worktrees/differences";

test.each([
  [undefined, false],
  [{}, false],
  [{ capabilities: {} }, false],
  [{ capabilities: { embedded_vscode: false } }, false],
  [{ capabilities: { embedded_vscode: true } }, true],
])("the run %j can embed an editor: %s", (run, expected) => {
  expect(canEmbed(run)).toBe(expected);
});

const editor = (id: string, fields: Partial<ListedEditor> = {}) =>
  ({ id, kind: "desktop", enabled: true, installed: true, ...fields }) as ListedEditor;
const EMBEDDED = editor("inner", { kind: "embedded" });
const OTHERS = [editor("absent", { installed: false }), editor("zed")];

test.each<[string, Partial<EditorList>, boolean, (string | undefined)[]]>([
  ["the saved choice", { preferred: "zed" }, true, ["zed", undefined]],
  ["the daemon's default", {}, true, ["inner", undefined]],
  ["a saved choice that has gone", { preferred: "gone" }, true, ["inner", undefined]],
  ["no capability, whatever the list says", { preferred: "inner" }, false, ["zed", "inner"]],
  [
    "an editor that the daemon disabled",
    { preferred: "inner", editors: [{ ...EMBEDDED, enabled: false }, ...OTHERS] },
    true,
    ["zed", "inner"],
  ],
  ["no editor left", { preferred: "inner", editors: [EMBEDDED] }, false, [undefined, "inner"]],
])("the usual editor and the one set aside, given %s", (_, fields, embeddable, expected) => {
  const list = { editors: [EMBEDDED, ...OTHERS], default: "inner", preferred: null, ...fields };
  const { defaultEditor, unusableDefault, offered } = chooseEditor(list, embeddable);
  expect([defaultEditor?.id, unusableDefault?.id]).toEqual(expected);
  expect(offered).not.toContain(unusableDefault);
});

test("an editor's link takes the page's host, and keeps its own port and query", () => {
  expect(onHost("http://127.0.0.1:4001/?folder=/a%20b&key=1", "localhost")).toBe(
    "http://localhost:4001/?folder=/a%20b&key=1",
  );
});

const AGENTS = [
  { name: "here", installed: true, error: null },
  { name: "there", installed: false, error: null },
] as Agent[];

test("a remote executor's agents are not judged by this machine", () => {
  const installed = (remote: boolean, programs?: unknown[]) =>
    agentsOn(AGENTS, { remote } as Executor, programs && ({ programs } as ExecutorCheck))
      .filter((agent) => agent.installed)
      .map(({ name }) => name);
  expect(installed(false)).toEqual(["here"]);
  expect(installed(true)).toEqual(["here", "there"]);
  expect(installed(true, [{ agent: "here", found: false }])).toEqual(["there"]);
});

test("editing a schedule keeps its executor, and none is sent for the default", () => {
  const executorOf = (executor: string | null) => {
    const task = taskOf({ agent: "here", prompt: "Go", executor } as Schedule["launch"]);
    return resolveTask(task, AGENTS, [], true).request?.executor;
  };
  expect([executorOf("box"), executorOf(null)]).toEqual(["box", undefined]);
});

const AT = "2026-01-01T00:00:00Z";

test.each([
  [null, "/main", "write", null, true],
  [{}, "/copy", "read", "box", true],
  [{}, "/copy", "write", "box, to apply", true],
  [{ applied_at: AT }, "/main", "write", "box, applied", true],
  [{ applied_at: AT }, "/copy", "write", "box, to apply", true],
  [{ applied_at: AT, discarded_at: AT }, "/main", "write", "box, discarded", false],
])(
  "worktree %j, reviewed in %s after a %s: %s",
  (worktree, review_root, access, words, resumes) => {
    const run = {
      executor: "box",
      root: "/main",
      review_root,
      worktree,
      files: [{ access }],
    } as Run;
    expect([executorLabel(run), canResume(run)]).toEqual([words, resumes]);
  },
);

test("a file's notes say what its patch does not, and an unknown conflict still has words", () => {
  const file = { kind: "moved", from: "a", merged: true, undoable: false } as AppliedFile;
  expect(applyNotes(file)).toEqual([
    "moved from a",
    "merged with the workspace's changes",
    "cannot be undone",
  ]);
  expect(conflictReason("from_a_later_release")).toBe("It cannot be merged with the workspace's.");
});

test("a clash is placed by the line above it, also where its text repeats or is empty", () => {
  const clashes = clashesIn(
    [
      { kind: "merged", text: "x\nnew\na\nb\n" },
      { kind: "conflict", base: "c\n", mine: "x\n", theirs: "" },
    ],
    "x\na\nb\nx\n",
    "x\nnew\na\nb\n",
  );
  expect(clashes).toEqual([
    { base: "c\n", workspace: { line: 4, text: "x\n" }, run: { line: 5, text: "" } },
  ]);
});

test.each([
  ["@@ -4,3 +6,3 @@\n a\n-b\n+B\n c\n", [[5, "b\n", 7, "B\n"]]],
  [
    "@@ -1,3 +1,3 @@\n+new\n a\n-b\n c\n",
    [
      [1, "", 1, "new\n"],
      [2, "b\n", 3, ""],
    ],
  ],
  ["@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+b\n", [[1, "a\n", 1, "b\n"]]],
  ["", []],
])("the sides of the patch %j", (patch, expected) => {
  const sides = differencesIn(patch).map(({ workspace, run }) => {
    return [workspace.line, workspace.text, run.line, run.text];
  });
  expect(sides).toEqual(expected);
});
