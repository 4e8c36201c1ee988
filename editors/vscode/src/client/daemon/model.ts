// Holds all that this window knows of the daemon. Events only mark what must be read again.
import { realpath } from "node:fs/promises";
import {
  affectsWork,
  oldestStart,
  readWorkStates,
  WORK_PAUSE_MS,
  type AttentionItem,
  type Client,
  type DaemonEvent,
  type Definition,
  type Run,
  type Schedule,
  type WorkStates,
} from "@sidebench/client";
import * as vscode from "vscode";
import type { Link } from "./link";
import { daemonPath, Places } from "./places";
import { Query } from "./query";
import { RunList, type Runs } from "./run-list";

/** The definitions that a launch in `root` sees. Without a workspace, those of the home. */
export interface DefinitionList {
  root: string | undefined;
  definitions: Definition[];
}

/** `setTimeout` fires at once when given a longer delay. */
const LONGEST_DELAY_MS = 2 ** 31 - 1;

export class DaemonModel {
  /** Whether the views show every workspace, or only those of this window. */
  showsAll = false;
  readonly runList = new RunList();
  private readonly olderRuns = new Map<string, Run>();
  private snoozeTimer: NodeJS.Timeout | undefined;
  private readonly scopeChanged = new vscode.EventEmitter<void>();
  private readonly subscriptions: vscode.Disposable;
  readonly onDidChangeScope = this.scopeChanged.event;

  readonly places = new Query(() => this.readPlaces());
  readonly runs: Query<Runs> = new Query(
    // This window's runs are always read, because the badges need them whatever the tree shows.
    (previous) =>
      this.runList.read(this.client, [...new Set([...this.windowRoots, ...this.scope])], previous),
  );
  readonly work = new Query(() => this.readWork(), WORK_PAUSE_MS);
  readonly attention = new Query(() => this.readAttention());
  readonly definitionLists = new Query(() => this.readDefinitions());
  readonly schedules = new Query(() => this.readSchedules());
  private readonly lists = [
    this.runs,
    this.work,
    this.attention,
    this.definitionLists,
    this.schedules,
  ];

  constructor(readonly link: Link) {
    this.subscriptions = vscode.Disposable.from(
      link.onDidChange(() => this.followLink()),
      link.onEvent((event) => this.follow(event)),
      this.places.onDidChange(() => this.readLists()),
      this.runs.onDidChange(() => this.readWorkOfNewRuns()),
      vscode.workspace.onDidChangeWorkspaceFolders(() => link.isUp && this.places.refresh()),
    );
  }

  get client(): Client {
    return this.link.client;
  }

  get windowRoots(): string[] {
    return this.places.value?.windowRoots ?? [];
  }

  shows(root: string, runId: string | null = null): boolean {
    return this.showsAll || (this.places.value?.concerns(root, runId) ?? false);
  }

  /**
   * The root in which this window reviews a run's files. A window that is open on the run's
   * worktree uses that.
   */
  rootOf({ work_root, review_root }: Run): string {
    return work_root !== null && this.windowRoots.includes(work_root) ? work_root : review_root;
  }

  run(id: string | null): Run | undefined {
    return this.runs.value?.runs.find((run) => run.id === id) ?? this.olderRuns.get(id ?? "");
  }

  /**
   * Finds a run, and asks the daemon if it is older than those listed. After that, `run` returns it
   * too.
   */
  async findRun(run_id: string): Promise<Run> {
    const known = this.run(run_id);
    if (known) return known;
    const older = await this.client.call("runs::get", { run_id });
    this.olderRuns.set(run_id, older);
    return older;
  }

  showAll(all: boolean): void {
    this.showsAll = all;
    this.scopeChanged.fire();
    this.readLists();
  }

  showOlderRuns(): void {
    this.runList.showOlder();
    this.scopeChanged.fire();
    this.runs.refresh();
  }

  dispose(): void {
    clearTimeout(this.snoozeTimer);
    this.subscriptions.dispose();
  }

  private get scope(): (string | undefined)[] {
    return this.showsAll ? [undefined] : this.windowRoots;
  }

  private refresh(): void {
    this.places.refresh();
    this.readLists();
  }

  private followLink(): void {
    if (this.link.state === "live") {
      this.refresh();
    } else if (!this.link.isUp) {
      clearTimeout(this.snoozeTimer);
      this.olderRuns.clear();
      this.places.clear();
    }
  }

  private readLists(): void {
    this.runList.invalidate();
    for (const list of this.lists) {
      if (this.places.value) list.refresh();
      else list.clear();
    }
  }

  private follow(event: DaemonEvent): void {
    if (event.type === "reset" || event.type === "editor::workspace::updated") {
      return this.refresh();
    }
    if (!this.places.value) return;
    if (affectsWork(event)) this.work.refresh();
    switch (event.type) {
      case "runs::updated": {
        const { id, root, schedule_id, work_root, worktree } = event.data;
        if (schedule_id !== null) this.schedules.refresh();
        const exists = worktree?.discarded_at === null;
        if (work_root !== null && exists !== this.places.value.hasWorktree(work_root)) {
          this.places.refresh();
        }
        return this.invalidateRun(root, id);
      }
      case "editor::changed": {
        const { root, path, from, author } = event.data;
        if ([path, from].some((each) => each?.startsWith(".sidebench/"))) {
          this.definitionLists.refresh();
        }
        if (author.run_id !== null) this.invalidateRun(root, author.run_id);
        return;
      }
      case "journal::updated": {
        const { root, paths, run_id } = event.data;
        if (!paths) return this.invalidateRun(root);
        const hasAffectedFile = ({ files }: Run) => files.some(({ path }) => paths.includes(path));
        for (const { id } of this.runs.value?.runs.filter(hasAffectedFile) ?? []) {
          this.invalidateRun(root, id);
        }
        if (run_id !== null) this.invalidateRun(root, run_id);
        return;
      }
      case "attention::updated":
        return this.attention.refresh();
      case "definitions::updated":
        return this.definitionLists.refresh();
      case "trust::updated":
        this.definitionLists.refresh();
        return this.schedules.refresh();
      case "schedules::updated":
        return this.schedules.refresh();
      default:
    }
  }

  private invalidateRun(root: string, id?: string): void {
    this.olderRuns.delete(id ?? "");
    if (!this.shows(root, id)) return;
    this.runList.invalidate(id);
    this.runs.refresh();
  }

  private async readPlaces(): Promise<Places> {
    const { workspaces, worktrees } = await this.client.call("editor::workspace::list", {});
    const { embeddedIn } = this.link;
    const folders = (vscode.workspace.workspaceFolders ?? []).map(async ({ uri }) => ({
      path: uri.fsPath,
      // A folder that has been deleted is still one of the window's.
      realPath: daemonPath(await realpath(uri.fsPath).catch(() => uri.fsPath), embeddedIn),
    }));
    const roots = workspaces.map(({ root }) => root);
    return new Places(roots, (await Promise.all(folders)).concat(embeddedIn ?? []), worktrees);
  }

  private readWorkOfNewRuns(): void {
    const known = this.work.value ?? {};
    if (this.runs.value?.runs.some(({ id }) => !(id in known))) this.work.refresh();
  }

  private async readWork(): Promise<WorkStates> {
    const states: WorkStates = {};
    const runs = this.runs.value?.runs ?? [];
    for (const root of new Set(runs.map((run) => run.root))) {
      const since = oldestStart(runs.filter((run) => run.root === root));
      Object.assign(states, await readWorkStates(this.client, { root, since }));
    }
    return states;
  }

  private async readAttention(): Promise<AttentionItem[]> {
    // All workspaces are read in one request, which keeps the daemon's order of urgency.
    const { items, wakes_at } = await this.client.call("attention::list", { all: true });
    clearTimeout(this.snoozeTimer);
    // No event is sent when a snooze ends, so a timer reads the list again.
    if (wakes_at !== null) {
      const delay = Math.min(Date.parse(wakes_at) - Date.now(), LONGEST_DELAY_MS);
      this.snoozeTimer = setTimeout(() => this.attention.refresh(), delay);
    }
    const shown = items.filter(({ root, run_id }) => this.shows(root, run_id));
    // Each item's run is loaded, because prompts about the item name it. A run may be gone with its
    // workspace.
    for (const { run_id, state } of shown) {
      if (run_id !== null && state !== "resolved") await this.findRun(run_id).catch(() => {});
    }
    return shown;
  }

  private readDefinitions(): Promise<DefinitionList[]> {
    const read = async (root: string | undefined) => {
      const { definitions } = await this.client.call("definitions::list", { root });
      // Without a root, the daemon adds the definitions of its only workspace, so those are
      // filtered out.
      return {
        root,
        definitions: definitions.filter(({ source }) => root ?? source !== "workspace"),
      };
    };
    return Promise.all(
      this.windowRoots.length > 0 ? this.windowRoots.map(read) : [read(undefined)],
    );
  }

  private async readSchedules(): Promise<Schedule[]> {
    const { schedules } = await this.client.call("schedules::list", {});
    return schedules.filter(({ root }) => this.shows(root));
  }
}
