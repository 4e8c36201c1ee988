// Caches each run's net change by file. After the first read, only files that an event names are
// read again.
import { setTimeout as sleep } from "node:timers/promises";
import type { DaemonEvent, FileDiff, Run } from "@sidebench/client";
import { explain } from "@sidebench/client/display/words";
import * as vscode from "vscode";
import type { Link } from "./link";

interface RunChanges {
  root: string;
  /** The review of a worktree has everyone's changes there. */
  isWorktree: boolean;
  /** The file diffs by path. Undefined until they are read. */
  files?: Map<string, FileDiff>;
  error?: string;
  stale: Set<string> | "all";
  /** The paths of the latest read. */
  asked?: string[];
}

/** Asking for more paths than this is no cheaper than asking for all. */
const MAX_PATHS = 200;
const PAUSE_MS = 150;

function isStale({ stale }: RunChanges): boolean {
  return stale === "all" || stale.size > 0;
}

export class Changes {
  private readonly runs = new Map<string, RunChanges>();
  private isReading = false;
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly subscriptions: vscode.Disposable;
  readonly onDidChange = this.changed.event;

  constructor(private readonly link: Pick<Link, "client" | "state" | "onEvent" | "onDidChange">) {
    this.subscriptions = vscode.Disposable.from(
      this.changed,
      link.onEvent((event) => this.follow(event)),
      link.onDidChange(() => {
        if (link.state === "live") this.invalidate(({ error }) => error !== undefined);
        else if (link.state !== "reconnecting") this.runs.clear();
      }),
    );
  }

  /**
   * Returns the cached diffs of a run, and keeps them current from then on. An apply changes a
   * run's `root`.
   */
  of(id: string, root: string, isWorktree = false): { files?: FileDiff[]; error?: string } {
    if (this.runs.get(id)?.root !== root) this.runs.set(id, { root, isWorktree, stale: "all" });
    void this.readUntilCurrent();
    const { files, error } = this.runs.get(id) ?? {};
    return { files: files && [...files.values()], error };
  }

  keepOnly(runs: Run[]): void {
    const kept = new Set(runs.map(({ id }) => id));
    for (const id of this.runs.keys()) if (!kept.has(id)) this.runs.delete(id);
  }

  dispose(): void {
    this.runs.clear();
    this.subscriptions.dispose();
  }

  private follow({ type, data }: DaemonEvent): void {
    if (type === "reset") {
      this.invalidate(() => true);
    } else if (type === "editor::changed") {
      this.invalidatePaths(data.root, [data.path, data.from ?? data.path], data.author.run_id);
    } else if (type === "journal::updated") {
      if (data.paths) this.invalidatePaths(data.root, data.paths, data.run_id);
      else this.invalidate(({ root }) => root === data.root);
    } else if (type === "runs::updated" && typeof data.worktree?.to_apply === "number") {
      // An apply changes each file's `landing`, and no file of the worktree.
      this.invalidate((run) => run.isWorktree && run.root === data.work_root);
    }
  }

  private invalidate(matches: (run: RunChanges) => boolean): void {
    for (const run of this.runs.values()) if (matches(run)) run.stale = "all";
    void this.readUntilCurrent();
  }

  private invalidatePaths(root: string, paths: string[], author: string | null): void {
    for (const [id, run] of this.runs) {
      const { files, stale } = run;
      if (run.root !== root || stale === "all") continue;
      // A file that is being read for the first time is not among `files` yet.
      const has = (path: string) =>
        !files || files.has(path) || stale.has(path) || run.asked?.includes(path);
      if (!run.isWorktree && id !== author && !paths.some(has)) continue;
      for (const path of paths) stale.add(path);
      if (stale.size > MAX_PATHS) run.stale = "all";
    }
    void this.readUntilCurrent();
  }

  private async readUntilCurrent(): Promise<void> {
    if (this.isReading) return;
    this.isReading = true;
    while (this.link.state === "live" && [...this.runs.values()].some(isStale)) {
      for (const [id, run] of this.runs) if (isStale(run)) await this.read(id, run);
      await sleep(PAUSE_MS);
    }
    this.isReading = false;
  }

  private async read(run_id: string, run: RunChanges): Promise<void> {
    const { root, stale, files: before } = run;
    const paths = stale !== "all" && before ? [...stale] : undefined;
    run.stale = new Set();
    run.asked = paths;
    try {
      const { files } = await this.link.client.call("journal::diff", { root, run_id, paths });
      const kept =
        paths && before ? [...before.values()].filter(({ path }) => !paths.includes(path)) : [];
      const all = [...kept, ...files].sort((a, b) => a.path.localeCompare(b.path, "en"));
      run.files = new Map(all.map((file) => [file.path, file]));
      run.error = undefined;
    } catch (error) {
      run.files = undefined;
      run.error = explain(error);
    }
    this.changed.fire();
  }
}
