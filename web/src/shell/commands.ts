// Everything that the palette lists and the shortcuts run.
import { openSearchPanel } from "@codemirror/search";
import { isLive } from "@sidebench/client/display/runs";
import { hasWorktree } from "@sidebench/client/display/worktrees";
import {
  notificationsAreOn,
  NOTIFY_TITLE,
  toggleNotifications,
} from "../features/attention/notifications";
import { canvasCommands } from "../features/canvases/commands";
import { companionCommands } from "../features/companion/commands";
import { saveDefinition, showNewDefinition } from "../features/definitions/actions";
import { discardEdits, saveAll, saveFile } from "../features/files/actions";
import { ENCODINGS, isMarkdown, LINE_ENDINGS } from "../features/files/formats";
import { GIT_ACTIONS, runGit } from "../features/git/actions";
import { editorCommands } from "../features/ide/commands";
import { showHistory, showLineChange } from "../features/journal/actions";
import { showLaunch } from "../features/launch/actions";
import { revokeTrust } from "../features/launch/trust";
import { cancelRun, showRequest } from "../features/runs/actions";
import { QUOTE_TITLE, quoteSelection } from "../features/runs/quote";
import { showScheduleForm } from "../features/schedules/actions";
import { searchFor } from "../features/search/query";
import { createEntry, renameEntry, reveal } from "../features/tree/actions";
import { deleteEntry } from "../features/tree/DeleteDialog";
import { redoLast } from "../features/undo/actions";
import { showApply, showDiscard } from "../features/worktrees/actions";
import { parentOf } from "../shared/lib/paths";
import type { CommandId } from "../shared/lib/shortcuts";
import type { Format, OpenFile } from "../shared/open-files/open-file";
import { reportFailure } from "../shared/ui/Toasts";
import type { Command } from "../shared/workspace/command";
import { openPalette, showPanel, toggleSidebarByKey } from "../shared/workspace/layout";
import { toggleTheme, usePreferences } from "../shared/workspace/preferences";
import { cachedRun } from "../shared/workspace/use-operation";
import type { Workspace } from "../shared/workspace/workspace";
import { closeTab } from "./close-tab";

/** The commands that apply at this moment. */
export function commandsOf(workspace: Workspace): Command[] {
  const { tabs } = workspace;
  const { active } = tabs;
  const file = active?.kind === "file" ? active.file : undefined;
  const folder = parentOf(file?.state.path ?? "");
  const toggleWrap = () => usePreferences.setState(({ wrap }) => ({ wrap: !wrap }));
  const tabCommands: Command[] = active
    ? [
        { id: "close", title: "Close the tab", run: () => closeTab(tabs, active) },
        { id: "nextTab", title: "Next tab", run: () => tabs.step(1) },
        { id: "previousTab", title: "Previous tab", run: () => tabs.step(-1) },
        { id: "editor", title: "Go to the editor", run: () => tabs.activate(active) },
        { title: "Close all saved tabs", run: () => closeSaved(workspace) },
      ]
    : [];

  return [
    { id: "open", title: "Open a file…", run: () => openPalette("") },
    { id: "newFile", title: "New file…", run: () => createEntry(workspace, "file", folder) },
    { title: "New folder…", run: () => createEntry(workspace, "folder", folder) },
    { id: "saveAll", title: "Save all files", run: () => saveAll(tabs) },
    ...(file ? fileCommands(workspace, file) : []),
    ...tabCommands,
    { id: "files", title: "Show files", run: () => showPanel("files") },
    { id: "search", title: "Search in all files", run: () => searchFor(selectedText(file)) },
    { id: "git", title: "Show git", run: () => showPanel("git") },
    { id: "changes", title: "Show recent changes", run: () => showPanel("changes") },
    { id: "timeline", title: "Show the timeline", run: () => showPanel("timeline") },
    { id: "review", title: "Review or undo a run…", run: () => openPalette("#") },
    ...runCommands(workspace),
    { title: "Redo the last undo in the timeline…", run: () => redoLast(workspace) },
    ...GIT_ACTIONS.map((action) => ({
      title: `Git: ${action.label.toLowerCase()}`,
      run: () => {
        showPanel("git");
        return runGit(workspace.api, action.run);
      },
    })),
    ...editorCommands(workspace),
    ...companionCommands(workspace),
    ...canvasCommands(workspace),
    {
      id: "sidebar",
      title: "Show or hide the side panel",
      run: () => toggleSidebarByKey(workspace),
    },
    { id: "wrap", title: "Wrap long lines, or stop", run: toggleWrap },
    { title: "Switch theme: light or dark", run: toggleTheme },
    { title: "Switch workspace…", run: () => openPalette("@") },
    { id: "commands", title: "Show all commands", run: () => openPalette(">") },
  ];
}

function runCommands(workspace: Workspace): Command[] {
  const { active } = workspace.tabs;
  const run = active && "runId" in active && active.runId ? cachedRun(active.runId) : undefined;
  const isolated = run !== undefined && hasWorktree(run);
  const commands: (Command | false)[] = [
    { id: "launch", title: "New run: start an agent…", run: () => showLaunch() },
    { title: "Run a playbook…", run: () => showLaunch({ kind: "playbook" }) },
    { id: "runs", title: "Show runs", run: () => showPanel("runs") },
    { id: "attention", title: "Show what needs attention", run: () => showPanel("attention") },
    {
      id: "request",
      title: "Go to a permission request or a question",
      run: () => showRequest(workspace),
    },
    { title: notificationsAreOn() ? "Stop notifying me" : NOTIFY_TITLE, run: toggleNotifications },
    run !== undefined &&
      isLive(run) && {
        id: "cancel",
        title: "Cancel this run",
        run: () => cancelRun(workspace, run),
      },
    isolated && {
      id: "apply",
      title: "Apply this run to the workspace…",
      run: () => showApply(run),
    },
    isolated &&
      !isLive(run) && { title: "Discard this run's worktree…", run: () => showDiscard(run) },
    {
      id: "definitions",
      title: "Show definitions: playbooks, agents and skills",
      run: () => showPanel("definitions"),
    },
    { title: "New playbook, agent or skill…", run: () => showNewDefinition() },
    active?.kind === "definition" && { id: "save", title: "Save", run: saveDefinition },
    { id: "schedules", title: "Show schedules", run: () => showPanel("schedules") },
    { title: "New schedule…", run: () => showScheduleForm() },
    { title: "Stop trusting this workspace", run: () => revokeTrust(workspace) },
  ];
  return commands.filter((command) => command !== false);
}

function fileCommands(workspace: Workspace, file: OpenFile): Command[] {
  const { path, format, dirty, previewing } = file.state;
  const diff = () =>
    workspace.tabs.show({ kind: "diff", path: format?.target ?? path, scope: "head" });
  const preview = () => file.set({ previewing: !previewing });
  const commands: (Command | false)[] = [
    { id: "save", title: "Save", run: () => saveFile(file) },
    dirty && { title: "Discard unsaved edits…", run: () => discardEdits(file) },
    { title: "Find and replace in this file", run: () => file.view && openSearchPanel(file.view) },
    { title: "Go to a line…", run: () => openPalette(":") },
    { id: "quote", title: QUOTE_TITLE, run: () => quoteSelection(workspace, file) },
    { id: "diff", title: "Diff against HEAD", run: diff },
    {
      id: "history",
      title: "Show this file's history",
      run: () => showHistory(workspace.tabs, file),
    },
    {
      id: "blame",
      title: "Show the change that wrote this line",
      run: () => showLineChange(workspace.tabs, file),
    },
    isMarkdown(path) && { id: "preview", title: "Show or hide the Markdown preview", run: preview },
    { title: "Reveal this file in the tree", run: () => reveal(workspace, path) },
    { title: "Rename or move this file…", run: () => renameEntry(workspace, path) },
    { title: "Delete this file…", run: () => deleteEntry(path, "file") },
    ...(["lf", "crlf"] as const).map((line_ending) => ({
      title: `Save with line ends ${LINE_ENDINGS[line_ending]}`,
      run: () => saveFile(file, { line_ending }),
    })),
    ...(Object.keys(ENCODINGS) as Format["encoding"][]).map((encoding) => ({
      title: `Save with encoding ${ENCODINGS[encoding]}`,
      run: () => saveFile(file, { encoding }),
    })),
  ];
  return commands.filter((command) => command !== false);
}

function closeSaved({ tabs }: Workspace) {
  // Embedded editors and canvases stay open, because the page cannot tell whether they have unsaved
  // text.
  const saved = tabs.all.filter((tab) =>
    tab.kind === "file" ? !tab.file.state.dirty : tab.kind !== "embedded" && tab.kind !== "canvas",
  );
  return Promise.all(saved.map((tab) => tabs.close(tab)));
}

function selectedText(file: OpenFile | undefined): string {
  if (!file?.view?.hasFocus) return "";
  const { from, to } = file.view.state.selection.main;
  const text = file.text.sliceString(from, to);
  return text.includes("\n") ? "" : text;
}

/** Does nothing if the command does not apply. */
export function runCommand(workspace: Workspace, id: CommandId): void {
  const command = commandsOf(workspace).find((command) => command.id === id);
  reportFailure(command?.run());
}
