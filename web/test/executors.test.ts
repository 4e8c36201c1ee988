import type {
  Agent,
  EditorList,
  Executor,
  ExecutorCheck,
  ListedEditor,
  Run,
  Schedule,
} from "@sidebench/client";
import { canResume } from "@sidebench/client/display/runs";
import { executorLabel } from "@sidebench/client/display/worktrees";
import { expect, test } from "vitest";
import { canEmbed, chooseEditor, onHost } from "../src/features/ide/choice";
import { agentsOn } from "../src/features/launch/executor-agents";
import { resolveTask, taskOf } from "../src/features/launch/task";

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
  [null, null, true],
  [{ to_apply: null }, "box", true],
  [{ to_apply: 0 }, "box", true],
  [{ to_apply: 2 }, "box, to apply", true],
  [{ to_apply: 0, applied_at: AT }, "box, applied", true],
  [{ to_apply: 1, applied_at: AT }, "box, to apply", true],
  [{ to_apply: null, applied_at: AT }, "box", true],
  [{ to_apply: null, applied_at: AT, discarded_at: AT }, "box, discarded", false],
])("the worktree %j is labelled %s", (worktree, words, resumes) => {
  const run = { executor: "box", worktree } as Run;
  expect([executorLabel(run), canResume(run)]).toEqual([words, resumes]);
});
