// Turns the editor's events into activities: the active editor, saves and the ends of tasks.
import * as vscode from "vscode";
import type { Activity } from "./observation";

export interface ActivityListener {
  report(activity: Activity): void;
  /**
   * Called when the user returns from another window or a break. The same file is then reported
   * again.
   */
  returned(): void;
}

export function watchActivity(listener: ActivityListener): vscode.Disposable {
  const report = (activity: Activity | undefined) => activity && listener.report(activity);
  // Only a focused window reports, because tabs also change without the user, as when an agent
  // deletes a file.
  const reportActiveEditor = () => vscode.window.state.focused && report(activeEditor());
  return vscode.Disposable.from(
    // The active tab and the active text editor change one after the other, in either order.
    vscode.window.onDidChangeActiveTextEditor(reportActiveEditor),
    vscode.window.tabGroups.onDidChangeTabs(reportActiveEditor),
    vscode.window.tabGroups.onDidChangeTabGroups(reportActiveEditor),
    vscode.window.onDidChangeWindowState(({ focused, active }) => {
      if (!focused || !active) return;
      listener.returned();
      reportActiveEditor();
    }),
    vscode.workspace.onDidSaveTextDocument(({ uri, languageId }) => report(saved(uri, languageId))),
    vscode.workspace.onDidSaveNotebookDocument(({ uri }) => report(saved(uri))),
    vscode.tasks.onDidEndTaskProcess(({ execution, exitCode }) =>
      report(taskEnded(execution.task, exitCode)),
    ),
  );
}

export function activeEditor(): Activity | undefined {
  const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
  if (!tab) return inFolder(vscode.workspace.workspaceFolders?.[0]);

  const { input } = tab;
  if (input instanceof vscode.TabInputNotebook || input instanceof vscode.TabInputCustom) {
    return inDocument(input.uri, "editor");
  }
  if (input instanceof vscode.TabInputNotebookDiff) return inDocument(input.modified, "diff");

  const document = vscode.window.activeTextEditor?.document;
  if (!document) return undefined;
  const isActive = (uri: vscode.Uri) => uri.toString() === document.uri.toString();
  if (input instanceof vscode.TabInputTextDiff) {
    return isActive(input.modified) || isActive(input.original)
      ? inDocument(input.modified, "diff", document.languageId)
      : undefined;
  }
  if (input instanceof vscode.TabInputText && !isActive(input.uri)) return undefined;
  return inDocument(document.uri, "editor", document.languageId);
}

function saved(uri: vscode.Uri, languageId?: string): Activity | undefined {
  const activity = inDocument(uri, "editor", languageId);
  return activity?.filePath === undefined ? undefined : { ...activity, event: "save" };
}

function taskEnded(task: vscode.Task, exitCode: number | undefined): Activity | undefined {
  const place = typeof task.scope === "object" ? inFolder(task.scope) : folderOfWorkspaceTask();
  if (!place || exitCode === undefined) return undefined;
  const group = task.group?.id;
  const kind = group === "build" || group === "test" ? group : "other";
  const result = exitCode === 0 ? "success" : "failure";
  return { workspaceRoot: place.workspaceRoot, event: `verify-${kind}-${result}` };
}

/**
 * A workspace task has no folder of its own. With several folders, it counts for the active
 * editor's.
 */
function folderOfWorkspaceTask(): Activity | undefined {
  const folders = vscode.workspace.workspaceFolders;
  return folders?.length === 1 ? inFolder(folders[0]) : activeEditor();
}

function inDocument(
  uri: vscode.Uri,
  surfaceKind: Activity["surfaceKind"],
  languageId?: string,
): Activity | undefined {
  const isFile = uri.scheme === "file";
  // A virtual document, such as a file's last commit, belongs to the folder that its path is in.
  const asFile = isFile ? uri : uri.with({ scheme: "file", query: "", fragment: "" });
  const place = inFolder(vscode.workspace.getWorkspaceFolder(asFile));
  return place && { ...place, filePath: isFile ? uri.fsPath : undefined, languageId, surfaceKind };
}

function inFolder(folder: vscode.WorkspaceFolder | undefined): Activity | undefined {
  return folder?.uri.scheme === "file" ? { workspaceRoot: folder.uri.fsPath } : undefined;
}
