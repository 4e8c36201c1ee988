// Shows the four views and the status bar's counts, and tells the menus what may be offered.
import type { Run } from "@sidebench/client";
import { isLive } from "@sidebench/client/display/runs";
import { count } from "@sidebench/client/display/words";
import * as vscode from "vscode";
import type { DaemonModel } from "../daemon/model";
import { attentionRows } from "./attention";
import { definitionRows } from "./definitions";
import { runRows } from "./runs";
import { scheduleRows } from "./schedules";
import { Tree, type Row } from "./tree";
import type { ViewContext } from "./view-context";

const openItems = (model: DaemonModel) =>
  model.attention.value?.filter(({ state }) => state === "open").length ?? 0;

/** What an empty view says. */
function situationOf({ link, places, runs, windowRoots, showsAll }: DaemonModel): string {
  if (!link.isUp) return link.embeddedIn && link.state !== "connecting" ? "lost" : link.state;
  if (places.value && windowRoots.length === 0 && !showsAll) return "unopened";
  return runs.value ? "ready" : "connecting";
}

function showCounts(item: vscode.StatusBarItem, model: DaemonModel): void {
  const runs =
    model.runs.value?.runs.filter((run) => isLive(run) && model.shows(run.root, run.id)) ?? [];
  const having = (status: Run["status"]) => runs.filter((run) => run.status === status).length;
  const [queued, waiting, open] = [having("queued"), having("waiting"), openItems(model)];
  const running = runs.length - queued - waiting;
  const counts = [
    running > 0 && `$(play) ${running} running`,
    waiting > 0 && `$(question) ${waiting} waiting`,
    queued > 0 && `$(watch) ${queued} queued`,
    open > 0 && `$(bell-dot) ${open} ${open === 1 ? "needs" : "need"} you`,
  ].filter(Boolean);
  const isReconnecting = model.link.state === "reconnecting";
  item.text = isReconnecting
    ? "$(sync~spin) Sidebench: reconnecting"
    : counts.join("  ") || "$(play) 0 running";
  item.tooltip = `Sidebench's runs in ${model.showsAll ? "every" : "this"} workspace`;
  item.command = `sidebench.${open > 0 ? "attention" : "runs"}.focus`;
  item.backgroundColor =
    open > 0 || isReconnecting
      ? new vscode.ThemeColor("statusBarItem.warningBackground")
      : undefined;
  // The companion's item says that the daemon is down, or that the editor is not connected.
  if (isReconnecting || situationOf(model) === "ready") item.show();
  else item.hide();
}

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
    runs: tree("runs", runRows, runs, changes.onDidChange),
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
      // Schedules belong to the workspace, so there the view would wrongly say that it has none.
      isInWorktree:
        !model.showsAll &&
        model.windowRoots.length > 0 &&
        model.windowRoots.every((root) => places.value?.hasWorktree(root)),
      canSteer: link.canUse("steer"),
      canLaunch: link.canUse("launch"),
    };
    for (const [key, value] of Object.entries(context))
      void vscode.commands.executeCommand("setContext", `sidebench.${key}`, value);
  }
  update();

  return vscode.Disposable.from(
    ...Object.values(trees),
    counts,
    model.onDidChangeScope(update),
    ...[link, places, runs, attention].map((source) => source.onDidChange(update)),
  );
}
