// Which activity each of the editor's events becomes.
import { afterAll, beforeEach, expect, test, vi } from "vitest";
import { watchActivity } from "../src/companion/activity";
import * as fake from "./fake-vscode";

vi.mock("vscode", () => import("./fake-vscode"));

const { emitters, Uri } = fake;
const first = { uri: new Uri("/first") };
const second = { uri: new Uri("/second") };
const file = new Uri("/second/a.rs");
const committed = new Uri("/second/a.rs", "git");
const inSecond = { workspaceRoot: "/second", languageId: "rust", surfaceKind: "editor" };
const atFile = { ...inSecond, filePath: "/second/a.rs" };

const listener = { report: vi.fn(), returned: vi.fn() };
const watching = watchActivity(listener);
afterAll(() => watching.dispose());
const reported = () => listener.report.mock.calls.flat();

function show(input: unknown, document?: fake.Uri) {
  fake.window.tabGroups.activeTabGroup.activeTab = input ? { input } : undefined;
  fake.window.activeTextEditor = document && { document: { uri: document, languageId: "rust" } };
}
const text = (uri: fake.Uri) => [new fake.TabInputText(uri), uri] as const;

beforeEach(() => {
  vi.clearAllMocks();
  fake.workspace.workspaceFolders = [first, second];
  show(undefined);
});

const diff = new fake.TabInputTextDiff(committed, file);
const noLanguage = { ...atFile, languageId: undefined };
test.each<[string, unknown, fake.Uri | undefined, object | undefined]>([
  ["a file is in the folder that owns it", ...text(file), atFile],
  ["no editor falls back to the first folder", undefined, undefined, { workspaceRoot: "/first" }],
  ["a file outside the folders is not reported", ...text(new Uri("/elsewhere/a.rs")), undefined],
  ["a new document is not reported", ...text(new Uri("Untitled-1", "untitled")), undefined],
  ["a file yet to be made has no path", ...text(new Uri("/second/b.rs", "untitled")), inSecond],
  ["a file's last commit has no path", ...text(committed), inSecond],
  ["a diff is its modified file", diff, file, { ...atFile, surfaceKind: "diff" }],
  ["so is a diff's left side", diff, committed, { ...atFile, surfaceKind: "diff" }],
  ["a notebook is its file", new fake.TabInputNotebook(file), undefined, noLanguage],
  ["an image is its file", new fake.TabInputCustom(file), undefined, noLanguage],
  [
    "a notebook's diff is its modified file",
    new fake.TabInputNotebookDiff(committed, file),
    undefined,
    { ...noLanguage, surfaceKind: "diff" },
  ],
  ["a tab of an unknown kind is its text editor's file", {}, file, atFile],
  ["a tab without a document is not the first folder", {}, undefined, undefined],
  ["a tab whose editor is yet to come waits", text(file)[0], new Uri("/first/old.rs"), undefined],
  ["a diff whose editor is yet to come waits", diff, new Uri("/first/old.rs"), undefined],
])("%s", (_, input, document, expected) => {
  show(input, document);
  emitters.activeTextEditor.fire();
  expect(reported()).toEqual(expected ? [expected] : []);
});

test("a window without a folder reports nothing", () => {
  fake.workspace.workspaceFolders = undefined;
  emitters.tabs.fire();
  expect(reported()).toEqual([]);
});

test("changing tab or group reports the active editor", () => {
  show(...text(file));
  emitters.tabs.fire();
  emitters.tabGroups.fire();
  expect(reported()).toEqual([atFile, atFile]);
});

test("a window reports no editor while the person is away, and does when they return", () => {
  show(...text(file));
  emitters.windowState.fire((fake.window.state = { focused: true, active: false }));
  emitters.windowState.fire((fake.window.state = { focused: false, active: true }));
  emitters.tabs.fire();
  expect(reported()).toEqual([]);
  emitters.windowState.fire((fake.window.state = { focused: true, active: true }));
  expect(listener.returned).toHaveBeenCalledOnce();
  expect(reported()).toEqual([atFile]);
});

test("a save is of the saved file, whichever is active, and only of a real file in a folder", () => {
  show(...text(new Uri("/first/other.rs")));
  for (const uri of [file, committed, new Uri("/elsewhere/a.rs")]) {
    emitters.savedText.fire({ uri, languageId: "rust" });
  }
  emitters.savedNotebook.fire({ uri: file });
  expect(reported()).toEqual([
    { ...atFile, event: "save" },
    { ...noLanguage, event: "save" },
  ]);
});

function endTask(scope: unknown, group: string | undefined, exitCode: number | undefined) {
  const task = { scope, group: group && { id: group }, name: "a name" };
  emitters.endedTask.fire({ execution: { task }, exitCode });
}

test.each([
  ["build", 0, "verify-build-success"],
  ["test", 1, "verify-test-failure"],
  ["clean", 0, "verify-other-success"],
  [undefined, 127, "verify-other-failure"],
])("a task of group %s that exits with %i is %s, in its own folder", (group, exitCode, event) => {
  show(...text(new Uri("/first/other.rs")));
  endTask(second, group, exitCode);
  expect(reported()).toEqual([{ workspaceRoot: "/second", event }]);
});

test("a task without an exit code gives nothing", () => {
  endTask(second, "test", undefined);
  expect(reported()).toEqual([]);
});

test("a task of the whole workspace counts where the person is, if that is known", () => {
  const WORKSPACE_SCOPE = 2;
  endTask(WORKSPACE_SCOPE, "test", 0);
  show(...text(file));
  endTask(WORKSPACE_SCOPE, "test", 0);
  show(...text(new Uri("/elsewhere/a.rs")));
  endTask(WORKSPACE_SCOPE, "test", 0);
  fake.workspace.workspaceFolders = [first];
  endTask(WORKSPACE_SCOPE, "test", 0);
  const event = "verify-test-success";
  expect(reported()).toEqual(
    ["/first", "/second", "/first"].map((workspaceRoot) => ({ workspaceRoot, event })),
  );
});
