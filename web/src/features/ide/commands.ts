// The palette's commands for other editors.
import type { OpenFile } from "../../shared/open-files/open-file";
import type { Target } from "../../shared/tabs/editor-frame";
import type { Tab } from "../../shared/tabs/tab-kinds";
import type { Command } from "../../shared/workspace/command";
import type { Workspace } from "../../shared/workspace/workspace";
import { openInDefaultEditor, showDefaultMenu, showEditorMenu } from "./actions";
import { openInBrowserTab, stopEmbedded } from "./embedded";

export function targetOfFile({ state: { path, editor } }: OpenFile): Target {
  return { path, line: editor?.doc.lineAt(editor.selection.main.head).number };
}

function targetOf(tab: Tab | undefined): Target {
  if (tab?.kind === "file") return targetOfFile(tab.file);
  if (tab?.kind === "worktree-file") return { runId: tab.runId, path: tab.path, line: tab.line };
  return tab && "runId" in tab ? { runId: tab.runId } : {};
}

export function editorCommands(workspace: Workspace): Command[] {
  const { active } = workspace.tabs;
  const target = targetOf(active);
  const own = target.path !== undefined ? "this file" : target.runId && "this run";
  const embedded = active?.kind === "embedded" && active.frame.state === "running" && active;
  const commands: (Command | false)[] = [
    {
      id: "external",
      title: `Open ${own ?? "the workspace"} in the default editor`,
      run: () => openInDefaultEditor(workspace, target),
    },
    own !== undefined && { title: `Open ${own} in…`, run: () => showEditorMenu(workspace, target) },
    { title: "Open the workspace in…", run: () => showEditorMenu(workspace, {}) },
    { title: "Choose the default editor…", run: () => showDefaultMenu(workspace) },
    embedded && {
      title: "Open the embedded VS Code in a browser tab",
      run: () => openInBrowserTab(workspace, embedded),
    },
    embedded && {
      title: "Stop the embedded VS Code…",
      run: () => stopEmbedded(workspace, embedded.runId),
    },
  ];
  return commands.filter((command) => command !== false);
}
