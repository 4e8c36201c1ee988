// The logic behind the list of definitions, their drafts, and a playbook's arguments.
import type { Agent, Definition, PlaybookArgument, Run } from "@sidebench/client";
import {
  addressOf,
  isName,
  keyOf,
  launchablePlaybooks,
  lineIn,
  rowsOf,
  whyInactive,
} from "@sidebench/client/display/definitions";
import { progressOf } from "@sidebench/client/display/runs";
import { expect, test, vi } from "vitest";
import { draftKey, idInKey } from "../src/shared/lib/definition-drafts";
import { argumentsOf, NO_TASK, resolveTask } from "../src/features/launch/task";

// Stored values listen for other browser tabs as soon as they are imported.
vi.hoisted(() => vi.stubGlobal("addEventListener", () => {}));

const playbook = (name: string, source: string, fields = {}) =>
  ({
    kind: "playbook",
    name,
    source,
    active: true,
    error: null,
    args: [],
    ...fields,
  }) as unknown as Definition;

test("only a workspace's definition is addressed with the root", () => {
  const roots = ["home", "builtin", "workspace"].map(
    (source) => addressOf(playbook("a", source), "/w").root,
  );
  expect(roots).toEqual([undefined, undefined, "/w"]);
});

test("rows go by kind and name, the winning source first, with drafts among them", () => {
  const saved = [playbook("b", "builtin"), playbook("b", "workspace"), playbook("c", "home")];
  const rows = rowsOf(saved, [playbook("a", "home"), playbook("c", "home")]);
  expect(
    rows.map((row) => ("id" in row ? keyOf(row.id) + (row.saved ? "" : "*") : row.heading)),
  ).toEqual([
    ...["playbook", "home/playbook/a*", "workspace/playbook/b", "builtin/playbook/b"],
    ...["home/playbook/c", "agent", "skill"],
  ]);
});

test("an inactive definition is overridden, or else its workspace is untrusted", () => {
  const home = playbook("a", "home");
  const all = [
    playbook("a", "builtin", { active: false }),
    home,
    playbook("a", "workspace", { active: false }),
  ];
  expect(all.map((one) => whyInactive(one, all))).toEqual([home, null, "untrusted"]);
  expect(launchablePlaybooks(all)).toEqual([all[2]]);
  expect(launchablePlaybooks(all.slice(0, 2))).toEqual([home]);
});

test("a home draft is seen from every workspace, and a workspace's only from there", () => {
  const seenFrom = (source: string, root: string) =>
    idInKey(draftKey(playbook("a.b", source), "/w:1"), root);
  expect(seenFrom("home", "/other")).toEqual({ kind: "playbook", name: "a.b", source: "home" });
  expect(seenFrom("workspace", "/w:1")?.source).toBe("workspace");
  expect(seenFrom("workspace", "/other")).toBeNull();
  expect(idInKey("definition:junk:a:home", "/w")).toBeNull();
});

test("names and the line of an error", () => {
  expect(["a-1_b.c", "", "A", "a b", "../a", ".a"].filter(isName)).toEqual(["a-1_b.c"]);
  expect(["/line 5/a.yaml, line 12: no", "no place", null].map(lineIn)).toEqual([
    12,
    undefined,
    undefined,
  ]);
});

const DECLARED = [
  { name: "task", type: "string", default: null },
  { name: "tries", type: "integer", default: 3 },
  { name: "fast", type: "boolean", default: true },
  { name: "constructor", type: "boolean", default: null },
] as PlaybookArgument[];

test.each<[Record<string, string>, unknown]>([
  [{}, null],
  [{ task: "7" }, { task: "7", constructor: false }],
  [
    { task: "x", tries: "0", fast: "false", gone: "y" },
    { task: "x", tries: 0, fast: false, constructor: false },
  ],
  [{ task: "x", tries: "1.5" }, null],
])("the arguments %j are sent as %j", (typed, sent) => {
  expect(argumentsOf(DECLARED, typed)).toEqual(sent);
});

test("a name that is gone gives way in the launch form, but not in a schedule", () => {
  const agents = [{ name: "a", installed: true, error: null, permissions: "edits" }] as Agent[];
  const playbooks = [playbook("broken", "home", { error: "no" }), playbook("p", "home")];
  const task = { ...NO_TASK, agent: "gone", playbook: "gone", prompt: " Go " };
  const request = (kind: "agent" | "playbook", exact: boolean) =>
    resolveTask({ ...task, kind }, agents, playbooks, exact).request;
  expect(request("agent", false)).toEqual({ agent: "a", prompt: "Go", permissions: "edits" });
  expect(request("playbook", false)).toMatchObject({ playbook: "p", args: {}, prompt: "Go" });
  expect([request("agent", true), request("playbook", true)]).toEqual([null, null]);
});

test.each([
  [[], null],
  [["completed", "failed", "pending"], "step 2 of 3"],
  [["completed", "completed"], null],
])("the progress of %j is %j", (statuses, label) => {
  expect(progressOf({ steps: statuses.map((status) => ({ status })) } as Run)).toBe(label);
});
