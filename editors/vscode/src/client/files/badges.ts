// Badges in the explorer and on tabs, for the files that recent runs read or changed.
import type { Run } from "@sidebench/client";
import { isPresent } from "@sidebench/client/display/hunks";
import { filesWritten, isLive, nameOfRun } from "@sidebench/client/display/runs";
import * as vscode from "vscode";
import type { Changes } from "../daemon/changes";
import type { DaemonModel } from "../daemon/model";
import type { ColourOf } from "../display/colours";
import { escapeMarkup, runLabel } from "../display/labels";

interface Touched {
  /** Newest first. */
  write: Run[];
  read: Run[];
}

const HOUR_MS = 3_600_000;
const MAX_NAMED = 3;

function signatureOf(touched: Touched | undefined): string {
  return JSON.stringify([touched?.write, touched?.read].map((runs) => runs?.map(({ id }) => id)));
}

function msUntilExpiry({ ended_at }: Run): number {
  const hours = vscode.workspace.getConfiguration("sidebench").get("badgeHours", 24);
  return Date.parse(ended_at ?? "") + hours * HOUR_MS - Date.now();
}

function decoration(badge: string, verb: string, runs: Run[]): vscode.FileDecoration {
  const names = runs.slice(0, MAX_NAMED).map(runLabel);
  if (runs.length > MAX_NAMED) names.push(`${runs.length - MAX_NAMED} more`);
  return { badge, tooltip: escapeMarkup(`${verb} by ${names.join("; ")}`) };
}

export class Badges implements vscode.FileDecorationProvider {
  /** The runs that touched each file, by the path under which this window opens it. */
  private files = new Map<string, Touched>();
  private expiry: NodeJS.Timeout | undefined;
  private readonly changed = new vscode.EventEmitter<vscode.Uri[]>();
  private readonly subscriptions: vscode.Disposable;
  readonly onDidChangeFileDecorations = this.changed.event;

  constructor(
    private readonly model: DaemonModel,
    private readonly changes: Changes,
    private readonly colourOf: ColourOf,
  ) {
    this.subscriptions = vscode.Disposable.from(
      this.changed,
      vscode.window.registerFileDecorationProvider(this),
      model.runs.onDidChange(() => this.update()),
      model.places.onDidChange(() => this.update()),
      vscode.workspace.onDidChangeConfiguration(
        (change) => change.affectsConfiguration("sidebench.badgeHours") && this.update(),
      ),
      changes.onDidChange(() => this.update()),
    );
  }

  provideFileDecoration(uri: vscode.Uri): vscode.FileDecoration | undefined {
    const { write = [], read = [] } = (uri.scheme === "file" && this.files.get(uri.fsPath)) || {};
    if (!write[0]) return read[0] && decoration("○", "Read", read);
    const color = new vscode.ThemeColor(this.colourOf(nameOfRun(write[0])));
    return { ...decoration("✎", "Changed", write), color, propagate: true };
  }

  dispose(): void {
    clearTimeout(this.expiry);
    this.subscriptions.dispose();
  }

  /**
   * The files that a run read, and those that still hold some of its work, under their current
   * names.
   */
  private filesOf(run: Run): Run["files"] {
    const changed =
      filesWritten(run) > 0 ? this.changes.of(run.id, this.model.rootOf(run)).files : undefined;
    const present = changed?.filter(({ hunks }) => hunks.some(isPresent));
    return [
      ...run.files.filter(({ access }) => access === "read"),
      ...(present ?? []).map(({ path }) => ({ path, access: "write" as const })),
    ];
  }

  private update(): void {
    const runs = this.recentRuns();
    const before = this.files;
    this.files = this.filesTouchedBy(runs);

    const all = new Set([...before.keys(), ...this.files.keys()]);
    const changed = [...all].filter(
      (file) => signatureOf(before.get(file)) !== signatureOf(this.files.get(file)),
    );
    this.announce(changed);

    clearTimeout(this.expiry);
    const ended = runs.filter((run) => !isLive(run));
    if (ended.length === 0) return;
    this.expiry = setTimeout(() => this.update(), Math.min(HOUR_MS, ...ended.map(msUntilExpiry)));
  }

  /** The runs whose files get a badge. A run in a worktree counts only once it is applied. */
  private recentRuns(): Run[] {
    const { runs, windowRoots } = this.model;
    const own =
      runs.value?.runs.filter((run) => windowRoots.includes(this.model.rootOf(run))) ?? [];
    return own.filter((run) => isLive(run) || msUntilExpiry(run) > 0);
  }

  private filesTouchedBy(runs: Run[]): Map<string, Touched> {
    const files = new Map<string, Touched>();
    for (const run of runs) {
      const root = this.model.rootOf(run);
      for (const { path, access } of this.filesOf(run)) {
        const file = this.model.places.value?.fileOf({ root, path });
        if (file === undefined) continue;
        const touched = files.get(file) ?? { write: [], read: [] };
        touched[access].push(run);
        files.set(file, touched);
      }
    }
    return files;
  }

  /**
   * Reports each changed file, so that VS Code asks for its badge and marks collapsed folders above
   * it.
   */
  private announce(files: string[]): void {
    if (files.length > 0) this.changed.fire(files.map((file) => vscode.Uri.file(file)));
  }
}
