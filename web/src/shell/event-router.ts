// Follows the daemon's events, and routes each to the tabs, open files and cached answers that it
// affects.
import {
  affectsWork,
  type Change,
  type DaemonEvent,
  type EventData,
  type StreamState,
} from "@sidebench/client";
import { createStore } from "zustand";
import { notify } from "../features/attention/notifications";
import { touchesExtensions } from "../features/canvases/folders";
import { followEmbedded } from "../features/ide/embedded";
import { onPresence, onRunTitle } from "../features/presence/use-presence";
import { onRunMessage } from "../features/runs/use-transcript";
import { calmInFlood } from "../shared/daemon/flood";
import {
  refetchAfterChange,
  refetchBlame,
  refetchCompanion,
  refetchDefinitions,
  refetchEpisodes,
  refetchJournal,
  refetchSchedules,
  refetchWork,
  refetchWorktrees,
} from "../shared/daemon/invalidation";
import { refetch, refetchEverything } from "../shared/daemon/queries";
import { followEvents } from "../shared/daemon/shared-stream";
import { refreshAuthor, reload, reloadIfAffected } from "../shared/open-files/reloading";
import { useConnection } from "../shared/ui/Explanation";
import type { Workspace } from "../shared/workspace/workspace";

interface Status {
  stream: StreamState;
  /** The daemon has closed this workspace. */
  closed: boolean;
}

const refetchAfterChangeCalmly = calmInFlood(refetchAfterChange);
const refetchWorktreesCalmly = calmInFlood(refetchWorktrees);

export class EventRouter {
  readonly status = createStore<Status>(() => ({ stream: "connecting", closed: false }));
  /** Reconnects now, without waiting for the backoff. */
  reconnect = () => {};
  /** Counts `editor::view::updated` events, to detect one that arrives during a request. */
  private viewEvents = 0;
  /** The roots of this workspace's worktrees. Their events carry that root, not the workspace's. */
  private readonly worktrees = new Set<string>();

  constructor(private readonly workspace: Workspace) {}

  start(): void {
    this.reconnect = followEvents(this.workspace.api.client, {
      onEvent: (event) => this.route(event),
      onState: (stream) => this.onStreamState(stream),
    });
    addEventListener("focus", () => this.onWindowFocus());
  }

  private onStreamState(stream: StreamState): void {
    const before = this.status.getState().stream;
    this.status.setState({ stream });
    useConnection.setState({ isLive: stream === "live" });
    // Catching up covers changes from before the stream began, and requests that failed meanwhile.
    if (stream === "live" && before !== "live") this.catchUp();
  }

  /** Reads again whatever can change without an event. */
  private onWindowFocus(): void {
    const { tabs, drafts } = this.workspace;
    this.reconnect();
    // Ignored folders are not watched.
    refetch("editor::tree");
    // The user may have installed an agent, or edited a definition in the home by hand.
    refetchDefinitions();
    // The user may have installed an editor, or added a canvas extension to a home.
    refetch("ide::list", "canvas::list");
    // A snooze's timer does not run while the computer sleeps.
    refetch("attention::list");
    // Another daemon may have stopped recording, and the brief's "minutes ago" are out of date.
    refetch("companion::status", "episodes::continue");
    if (tabs.active?.kind === "file") void reload(tabs.active.file);
    void drafts.claim().then((claimed) => tabs.restoreDrafts(claimed));
  }

  /** Handles the events that matter whichever workspace they come from, and passes on the rest. */
  private route(event: DaemonEvent): void {
    if (affectsWork(event)) refetchWork();
    switch (event.type) {
      case "reset":
        return this.catchUp();
      case "daemon::settings::updated":
        return refetch("daemon::status", "executors::list", "ide::list");
      case "ide::updated":
        followEmbedded(this.workspace);
        return refetch("ide::list");
      case "editor::index::updated":
        return refetch("daemon::status");
      case "runs::message":
        return onRunMessage(event.data.run_id);
      case "runs::abilities::updated":
        return refetch("runs::abilities");
      case "definitions::updated":
        return refetchDefinitions();
      case "companion::updated":
        return refetchCompanion();
      case "episodes::updated":
        return refetchEpisodes();
      case "editor::workspace::updated":
        refetch("daemon::status");
        break;
      case "runs::updated":
        // The day's chart can show the runs of every workspace.
        refetch("runs::list");
        break;
      default:
    }
    if (this.worktrees.has(event.data.root)) routeFromWorktree(event);
    else if (event.data.root === this.workspace.api.root) this.routeFromWorkspace(event);
  }

  private routeFromWorkspace(event: DaemonEvent): void {
    switch (event.type) {
      case "editor::changed":
        return this.onFileChanged(event.data);
      case "editor::view::updated":
        return this.onViewUpdated(event.data);
      case "editor::presence":
        return onPresence(event.data);
      case "journal::updated":
        for (const file of this.workspace.tabs.files) void refreshAuthor(file);
        refetchBlame(event.data.paths);
        return refetchJournal();
      case "runs::updated":
        onRunTitle(event.data);
        return this.onRunUpdated(event.data);
      case "runs::notification":
        return notify(this.workspace, event.data);
      case "schedules::updated":
        return refetchSchedules();
      case "trust::updated":
        refetchDefinitions();
        return refetch("canvas::list");
      case "canvas::updated":
        return refetch("canvas::list");
      case "canvas::logged":
        return refetch("canvas::logs");
      case "attention::updated":
        return refetch("attention::list", "attention::history");
      case "editor::tree::updated":
        return refetch("editor::tree", "editor::find");
      case "editor::git::updated":
        // The preview of an apply asks about a switch of branch.
        refetch("episodes::continue", "runs::apply");
        return refetch("editor::git::status", "editor::git::show", "editor::git::hunks");
      case "editor::workspace::updated":
        if (event.data.open && this.status.getState().closed) this.catchUp();
        return this.status.setState({ closed: !event.data.open });
      default:
    }
  }

  private onFileChanged(change: Change): void {
    const { tabs } = this.workspace;
    if (change.kind === "moved" && change.from) tabs.move(change.from, change.path);
    for (const file of tabs.files) reloadIfAffected(file, change);

    const paths = change.from ? [change.path, change.from] : [change.path];
    if (paths.some((path) => path.startsWith(".sidebench/"))) refetchDefinitions();
    if (paths.some(touchesExtensions)) refetch("canvas::list");
    refetchBlame(paths);
    refetchAfterChangeCalmly();
  }

  private onViewUpdated({ moved, buffers }: EventData<"editor::view::updated">): void {
    const { tabs } = this.workspace;
    this.viewEvents++;
    if (moved) tabs.move(moved.from, moved.to);
    tabs.syncWithDaemon(buffers.map((buffer) => buffer.path));
    // A change to an ignored file raises no other event, so the versions are compared here.
    for (const { path, version } of buffers) {
      const file = tabs.fileTab(path)?.file;
      if (!file?.readRequested) continue;
      if (file.state.disk || version !== file.state.base.version) void reload(file);
    }
    refetch("editor::tree");
  }

  private onRunUpdated({ work_root }: EventData<"runs::updated">): void {
    if (work_root !== null) {
      this.worktrees.add(work_root);
      // An apply or a discard changes the run's review, and a remote host may report other editors.
      refetch("journal::diff", "runs::apply", "ide::list");
    }
    // A schedule's history shows the status of each run that it started.
    refetchSchedules();
    refetch("runs::get", "runs::stats", "episodes::continue");
    // The preview of a rewind names the run that it has to wait for.
    refetch("journal::rewind");
  }

  private async findWorktrees(): Promise<void> {
    const { client, root } = this.workspace.api;
    const { worktrees } = await client.call("editor::workspace::list", {});
    const own = worktrees.filter(({ main_root }) => main_root === root);
    for (const worktree of own) this.worktrees.add(worktree.root);
    // Events from these worktrees were ignored until now.
    if (own.length > 0) refetchWorktrees();
  }

  /** Reads everything again, because events may have been missed. */
  private catchUp(): void {
    const { api, tabs } = this.workspace;
    refetchEverything();
    followEmbedded(this.workspace);
    // If this fails, the next connection asks again.
    this.findWorktrees().catch(() => {});
    for (const file of tabs.files) {
      if (file.readRequested) void reload(file);
    }

    const viewEventsBefore = this.viewEvents;
    api.call("editor::workspace::get", {}).then(
      ({ buffers }) => {
        this.status.setState({ closed: false });
        // An event that came during the request may be newer than this answer.
        if (viewEventsBefore === this.viewEvents) {
          tabs.syncWithDaemon(buffers.map((buffer) => buffer.path));
        }
      },
      () => refetch("daemon::status"),
    );
  }
}

function routeFromWorktree({ type }: DaemonEvent): void {
  if (type === "attention::updated") refetch("attention::list", "attention::history");
  if (type === "editor::changed" || type === "journal::updated") refetchWorktreesCalmly();
}
