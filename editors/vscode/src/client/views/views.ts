// Shows the four views and the status bar's counts, and tells the menus what may be offered.
import { count } from "@sidebench/client/display/words";
import * as vscode from "vscode";
import { attentionRows } from "./attention";
import { openItems, showCounts, situationOf } from "./counts";
import { definitionRows } from "./definitions";
import { runRows } from "./runs";
import { scheduleRows } from "./schedules";
import { Tree, type Row } from "./tree";
import type { ViewContext } from "./view-context";

export function showViews(viewContext: ViewContext): vscode.Disposable {
  const { model, changes, drafts } = viewContext;
  const { link, places, runs, attention, definitionLists, schedules } = model;

  function tree(
    name: string,
    rows: (viewContext: ViewContext) => Row[],
    query: { error: string | undefined; onDidChange: vscode.Event<void> },
    ...more: vscode.Event<unknown>[]
  ) {
    const source = { rows: () => rows(viewContext), error: () => places.error ?? query.error };
    const events = [places.onDidChange, model.onDidChangeScope, query.onDidChange, ...more];
    return new Tree(`sidebench.${name}`, link, source, events);
  }

  const trees = {
    runs: tree("runs", runRows, runs, changes.onDidChange, model.work.onDidChange),
    attention: tree("attention", attentionRows, attention, runs.onDidChange),
    definitions: tree("definitions", definitionRows, definitionLists, drafts.onDidChange),
    schedules: tree("schedules", scheduleRows, schedules),
  };
  const counts = vscode.window.createStatusBarItem("counts", vscode.StatusBarAlignment.Right);
  counts.name = "Sidebench Runs";

  function update() {
    const open = openItems(model);
    trees.attention.view.badge = { value: open, tooltip: `${count(open, "item")} for you` };
    trees.runs.view.description = model.showsAll ? "all workspaces" : undefined;
    showCounts(counts, model);
    const context = {
      situation: situationOf(model),
      showsAll: model.showsAll,
      // A window on a worktree lists no schedules, and its view must not say that the workspace has
      // none.
      isInWorktree:
        !model.showsAll &&
        model.windowRoots.length > 0 &&
        model.windowRoots.every((root) => places.value?.hasWorktree(root)),
      canSteer: link.canUse("steer"),
      canLaunch: link.canUse("launch"),
    };
    for (const [key, value] of Object.entries(context)) {
      void vscode.commands.executeCommand("setContext", `sidebench.${key}`, value);
    }
  }
  update();

  return vscode.Disposable.from(
    ...Object.values(trees),
    counts,
    model.onDidChangeScope(update),
    ...[link, places, runs, attention].map((source) => source.onDidChange(update)),
  );
}
