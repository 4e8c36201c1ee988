// The workspace that this page shows. It routes the daemon's events to tabs, files and the cache.
import type { DaemonEvent, StreamState, WorkspaceClient } from "@sidebench/client";
import { createStore } from "zustand";
import { CanvasTabs } from "../canvases/canvas-tabs";
import { touchesExtensions } from "../canvases/folders";
import { refetchCompanion } from "../companion/use-companion";
import { refetch, refetchEverything } from "../daemon/queries";
import { followEvents } from "../daemon/shared-stream";
import { reopenUnsaved } from "../definitions/actions";
import { refetchDefinitions } from "../definitions/use-definition";
import { refetchEpisodes } from "../episodes/use-episodes";
import { Drafts } from "../files/drafts";
import { noteChange, noteCredit, reload } from "../files/reloading";
import { followEmbedded } from "../ide/embedded";
import { refetchSchedules } from "../schedules/use-schedule";
import { Tabs } from "../tabs/tabs";
import { noteMessage } from "../transcript/use-transcript";

function refetchJournal(): void {
  refetch("journal::log", "journal::timeline", "journal::blame", "journal::diff", "journal::undo");
  refetch("editor::changes", "runs::list", "runs::get", "runs::apply", "episodes::continue");
}

function refetchWorktrees(): void {
  refetch(
    "journal::diff",
    "journal::undo",
    "editor::read",
    "runs::list",
    "runs::get",
    "runs::apply",
  );
}

function handleInWorktree({ type }: DaemonEvent): void {
  if (type === "attention::updated") refetch("attention::list", "attention::history");
  if (type === "editor::changed" || type === "journal::updated") refetchWorktrees();
}

export class Workspace {
  readonly status = createStore<{ stream: StreamState; closed: boolean }>(() => ({
    stream: "connecting",
    closed: false,
  }));
  readonly tabs: Tabs;
  readonly drafts: Drafts;
  readonly canvases: CanvasTabs;
  /** Tries the connection now instead of after the backoff. */
  reconnect = () => {};
  private viewEvents = 0;
  /** The roots of its runs' worktrees, whose events are their own. */
  private readonly worktrees = new Set<string>();

  constructor(readonly api: WorkspaceClient) {
    this.drafts = new Drafts(api.root);
    this.tabs = new Tabs(api, this.drafts);
    this.canvases = new CanvasTabs(api, this.tabs);
  }

  async start(sharedTabs: string[]): Promise<void> {
    this.tabs.restore(sharedTabs, await this.drafts.claim());
    reopenUnsaved(this);
    this.canvases.follow();
    this.reconnect = followEvents(this.api.client, {
      onEvent: (event) => this.handle(event),
      onState: (stream) => {
        const before = this.status.getState().stream;
        this.status.setState({ stream });
        // Covers what changed before the stream began, and requests that failed while it was down.
        if (stream === "live" && before !== "live") this.catchUp();
      },
    });
    addEventListener("focus", () => {
      this.reconnect();
      // Nothing reports a change inside an ignored folder.
      refetch("editor::tree");
      // Nor an agent that was installed, or a definition in the home that was edited by hand.
      refetchDefinitions();
      // Nor an editor, or an extension in a home.
      refetch("ide::list", "canvas::list");
      // A timer for a snooze stands still during sleep.
      refetch("attention::list");
      // Nor does another daemon say that it stopped recording, and a brief's "minutes ago" age.
      refetch("companion::status", "episodes::continue");
      const { active } = this.tabs;
      if (active?.kind === "file") void reload(active.file);
      void this.drafts.claim().then((drafts) => this.tabs.adopt(drafts));
    });
  }

  private handle(event: DaemonEvent): void {
    if (event.type === "reset") return this.catchUp();
    if (event.type === "daemon::settings::updated")
      return refetch("daemon::status", "executors::list", "ide::list");
    if (event.type === "ide::updated") {
      followEmbedded(this);
      return refetch("ide::list");
    }
    if (event.type === "editor::workspace::updated") refetch("daemon::status");
    if (event.type === "editor::index::updated") return refetch("daemon::status");
    if (event.type === "runs::message") return noteMessage(event.data.run_id);
    if (event.type === "definitions::updated") return refetchDefinitions();
    if (event.type === "companion::updated") return refetchCompanion();
    if (event.type === "episodes::updated") return refetchEpisodes();
    // A day can show the runs of every workspace.
    if (event.type === "runs::updated") refetch("runs::list");
    if (this.worktrees.has(event.data.root)) return handleInWorktree(event);
    if (event.data.root !== this.api.root) return;

    switch (event.type) {
      case "editor::changed": {
        const change = event.data;
        if (change.kind === "moved" && change.from) this.tabs.move(change.from, change.path);
        for (const file of this.tabs.files) noteChange(file, change);
        if ([change.path, change.from].some((path) => path?.startsWith(".sidebench/")))
          refetchDefinitions();
        if ([change.path, change.from].some((path) => path && touchesExtensions(path)))
          refetch("canvas::list");
        refetch("editor::tree", "editor::find", "editor::search", "editor::read");
        refetchJournal();
        return refetch("editor::git::status", "editor::git::hunks");
      }
      case "editor::view::updated": {
        const { moved, buffers } = event.data;
        this.viewEvents++;
        if (moved) this.tabs.move(moved.from, moved.to);
        this.tabs.share(buffers.map((buffer) => buffer.path));
        // This is all the news there is of a change to an ignored file.
        for (const { path, version } of buffers) {
          const file = this.tabs.fileTab(path)?.file;
          if (file?.wanted && (file.state.disk || version !== file.state.base.version))
            void reload(file);
        }
        return refetch("editor::tree");
      }
      case "journal::updated":
        for (const file of this.tabs.files) void noteCredit(file);
        return refetchJournal();
      case "runs::updated":
        if (event.data.work_root !== null) {
          this.worktrees.add(event.data.work_root);
          // An apply or a discard moves its review, and a host's answer changes its editors.
          refetch("journal::diff", "runs::apply", "ide::list");
        }
        // A firing shows the status of its run.
        refetchSchedules();
        return refetch("runs::get", "runs::stats", "episodes::continue");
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
        refetch("episodes::continue");
        return refetch("editor::git::status", "editor::git::show", "editor::git::hunks");
      case "editor::workspace::updated":
        if (event.data.open && this.status.getState().closed) this.catchUp();
        return this.status.setState({ closed: !event.data.open });
      default:
    }
  }

  private async findWorktrees(): Promise<void> {
    const { worktrees } = await this.api.client.call("editor::workspace::list", {});
    const own = worktrees.filter(({ main_root }) => main_root === this.api.root);
    for (const { root } of own) this.worktrees.add(root);
    // Their events were passed over until now.
    if (own.length > 0) refetchWorktrees();
  }

  private catchUp(): void {
    refetchEverything();
    followEmbedded(this);
    // If this fails, the next connection asks again.
    this.findWorktrees().catch(() => {});
    for (const file of this.tabs.files) if (file.wanted) void reload(file);
    const seen = this.viewEvents;
    this.api.call("editor::workspace::get", {}).then(
      ({ buffers }) => {
        this.status.setState({ closed: false });
        // An event that came meanwhile may be newer than this answer.
        if (seen === this.viewEvents) this.tabs.share(buffers.map((buffer) => buffer.path));
      },
      () => refetch("daemon::status"),
    );
  }
}
