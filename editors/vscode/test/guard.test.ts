// The companion half reads no text, selection or diagnostic, and no task's name, command or output.
import { beforeAll, expect, test } from "vitest";
import { checkCompanion, type Rules } from "./guard";

/** Whatever is not listed is forbidden. Before adding to it, make sure that it gives no content. */
const RULES: Rules = {
  packages: ["vscode", "node:crypto", "node:http", "node:stream/consumers", "zod/mini"],
  harmlessTypes: ["Uri", "Disposable"],
  members: [
    ...["env.appName", "Disposable", "Disposable.from", "Disposable.dispose"],
    ...["Uri.scheme", "Uri.fsPath", "Uri.with", "Uri.toString"],
    ...["workspace.workspaceFolders", "workspace.getWorkspaceFolder", "WorkspaceFolder.uri"],

    ...["window.state", "window.onDidChangeWindowState"],
    ...["WindowState.focused", "WindowState.active"],
    ...["window.activeTextEditor", "window.onDidChangeActiveTextEditor", "TextEditor.document"],
    ...["TextDocument.uri", "TextDocument.languageId", "NotebookDocument.uri"],
    ...["workspace.onDidSaveTextDocument", "workspace.onDidSaveNotebookDocument"],

    ...["window.tabGroups", "TabGroups.onDidChangeTabs", "TabGroups.onDidChangeTabGroups"],
    ...["TabGroups.activeTabGroup", "TabGroup.activeTab", "Tab.input"],
    ...["TabInputText", "TabInputText.uri", "TabInputCustom", "TabInputCustom.uri"],
    ...["TabInputTextDiff", "TabInputTextDiff.original", "TabInputTextDiff.modified"],
    ...["TabInputNotebook", "TabInputNotebook.uri"],
    ...["TabInputNotebookDiff", "TabInputNotebookDiff.modified"],

    ...["tasks.onDidEndTaskProcess", "TaskProcessEndEvent.exitCode"],
    ...["TaskProcessEndEvent.execution", "TaskExecution.task"],
    ...["Task.scope", "Task.group", "TaskGroup.id"],
  ],
};

/** Code that someone might add, and what the guard must say of it. */
const ADDITIONS: [code: string, violation: string][] = [
  ["document.getText()", "uses TextDocument.getText"],
  ["document.lineAt(0)", "uses TextDocument.lineAt"],
  ["vscode.window.activeTextEditor?.selection", "uses TextEditor.selection"],
  ["vscode.window.onDidChangeTextEditorSelection", "uses window.onDidChangeTextEditorSelection"],
  ["vscode.workspace.onDidChangeTextDocument", "uses workspace.onDidChangeTextDocument"],
  ["vscode.workspace.fs.readFile(document.uri)", "uses workspace.fs"],
  ["vscode.languages.getDiagnostics()", "uses languages.getDiagnostics"],
  ["task.name", "uses Task.name"],
  ["task.execution", "uses Task.execution"],
  ["task.definition", "uses Task.definition"],
  ["vscode.window.terminals", "uses window.terminals"],
  ["vscode.window.tabGroups.activeTabGroup.activeTab?.label", "uses Tab.label"],
  ['vscode.commands.executeCommand("copy")', "uses commands.executeCommand"],

  ["const { getText } = document", "uses TextDocument.getText"],
  ["const { name: label } = task", "uses Task.name"],
  ['const { "name": label } = task', "uses Task.name"],
  ["const f = ({ task: { detail } }: vscode.TaskExecution) => detail", "uses Task.detail"],
  ['let label = ""; ({ name: label } = task)', "loses the type Task"],
  ["const { scope, ...rest } = task", "loses the type Task"],
  ['const key = "name"; const { [key]: label } = task', "loses the type Task"],
  ['document["getText"]()', "uses TextDocument.getText"],
  ["(key: keyof vscode.Task) => task[key]", "loses the type Task"],
  ["const alias = document; alias.getText()", "uses TextDocument.getText"],
  ['import { languages as l } from "vscode"; l.getDiagnostics()', "uses languages.getDiagnostics"],
  ["const part: Pick<vscode.Task, 'name'> = task", "loses the type Task"],

  ["const alike: { getText(): string } = document", "loses the type TextDocument"],
  [
    "const nameOf = <T extends { name: string }>(of: T) => of.name; nameOf(task)",
    "loses the type Task",
  ],
  ["(): { name: string } => task", "loses the type Task"],
  [
    "vscode.workspace.onDidSaveTextDocument((saved: { getText(): string }) => saved.getText())",
    "loses the type TextDocument",
  ],
  ["JSON.stringify({ tasks: [task] })", "loses the type Task"],
  ["const held = { task }; JSON.stringify(held)", "loses the type Task"],
  ["Object.values(task)", "loses the type Task"],
  ['Reflect.get(vscode, "languages")', 'loses the type "vscode"'],
  ["const copy = { ...task }", "loses the type Task"],
  ["(input: unknown) => (input as { text: string }).text", "asserts a type"],
  ["(input: any) => input.text", "uses any"],
  ["// @ts-expect-error\ntask.newer", "silences the checker"],
  ["task.newer", "Property 'newer' does not exist on type 'Task'."],

  ['import { readFileSync } from "node:fs"', "imports node:fs"],
  ['import("node:fs")', "imports at run time"],
  ['require("vscode")', "uses require"],
];

const PREAMBLE = `import * as vscode from "vscode";
  declare const document: vscode.TextDocument, task: vscode.Task;\n`;
const added = (index: number) => `companion/added-${index}.ts`;
let asItIs: ReturnType<typeof checkCompanion>;
let withAdditions: ReturnType<typeof checkCompanion>;

beforeAll(() => {
  asItIs = checkCompanion(RULES);
  withAdditions = checkCompanion(RULES, {
    ...Object.fromEntries(ADDITIONS.map(([code], index) => [added(index), PREAMBLE + code])),
    "companion/innocent.ts": `${PREAMBLE} import "../connection/helper"; document.uri.fsPath`,
    "connection/helper.ts": `${PREAMBLE} document.getText()`,
  });
}, 120_000);

test("the companion half and its imports use only what is listed", () => {
  expect([...asItIs.violations].filter(([, found]) => found.length > 0)).toEqual([]);
});

test("nothing is listed that it does not use", () => {
  expect([...asItIs.usedMembers].sort()).toEqual(RULES.members.toSorted());
});

test("it imports nothing that holds the client's credential", () => {
  const outside = [...asItIs.violations.keys()].filter((path) => !path.startsWith("companion/"));
  expect(outside).toEqual(["connection/credential.ts"]);
});

test.each(ADDITIONS.map(([code, violation], index) => ({ code, violation, index })))(
  "the guard fails for $code",
  ({ violation, index }) => expect(withAdditions.violations.get(added(index))).toContain(violation),
);

test("the guard follows imports out of the folder", () => {
  expect(withAdditions.violations.get("companion/innocent.ts")).toEqual([]);
  expect(withAdditions.violations.get("connection/helper.ts")).toEqual([
    "uses TextDocument.getText",
  ]);
});
