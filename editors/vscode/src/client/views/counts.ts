// Sums up the daemon's state: the status bar's counts, and why a view is empty.
import type { Run } from "@sidebench/client";
import { isLive } from "@sidebench/client/display/runs";
import * as vscode from "vscode";
import type { DaemonModel } from "../daemon/model";

export function openItems(model: DaemonModel): number {
  return model.attention.value?.filter(({ state }) => state === "open").length ?? 0;
}

/** Chooses the message that an empty view shows. */
export function situationOf({ link, places, runs, windowRoots, showsAll }: DaemonModel): string {
  if (!link.isUp) return link.embeddedIn && link.state !== "connecting" ? "lost" : link.state;
  if (places.value && windowRoots.length === 0 && !showsAll) return "unopened";
  return runs.value ? "ready" : "connecting";
}

export function showCounts(item: vscode.StatusBarItem, model: DaemonModel): void {
  const runs =
    model.runs.value?.runs.filter((run) => isLive(run) && model.shows(run.root, run.id)) ?? [];
  const having = (status: Run["status"]) => runs.filter((run) => run.status === status).length;
  const queued = having("queued");
  const waiting = having("waiting");
  const open = openItems(model);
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
  // The counts are hidden otherwise, because the companion's item already shows a lost connection.
  if (isReconnecting || situationOf(model) === "ready") item.show();
  else item.hide();
}
