// The open tabs. File tabs mirror the daemon's list, except that unsaved text keeps its tab.
import type { WorkspaceClient } from "@sidebench/client";
import { flushSync } from "react-dom";
import { createStore } from "zustand";
import { afterMove, isWithin } from "../lib/paths";
import { browserStorage, windowStorage } from "../lib/storage";
import { isBackupOf } from "../open-files/backups";
import type { Drafts } from "../open-files/drafts";
import { OpenFile, type Draft } from "../open-files/open-file";
import { goTo, type Place } from "../open-files/places";
import { readNow, reload } from "../open-files/reloading";
import type { CanvasTab, FileTab, LocalContent, Tab } from "./tab-kinds";

interface TabsState {
  tabs: Tab[];
  activeId: string | null;
  /** The tab that should take the focus once it is on screen. Only the user sets this. */
  focusId: string | null;
}

export class Tabs {
  readonly store = createStore<TabsState>(() => ({ tabs: [], activeId: null, focusId: null }));
  /** The paths that the daemon last listed as open. */
  private daemonPaths = new Set<string>();
  /** Tab ids, the one most recently shown last. */
  private shownOrder: string[] = [];
  private nextId = 0;

  constructor(
    private readonly api: WorkspaceClient,
    private readonly drafts: Drafts,
  ) {}

  get all(): Tab[] {
    return this.store.getState().tabs;
  }

  get active(): Tab | undefined {
    return this.all.find((tab) => tab.id === this.store.getState().activeId);
  }

  get files(): OpenFile[] {
    return this.all.flatMap((tab) => (tab.kind === "file" ? [tab.file] : []));
  }

  fileTab(path: string): FileTab | undefined {
    return this.all.find(
      (tab): tab is FileTab => tab.kind === "file" && tab.file.state.path === path,
    );
  }

  /** Sets the tabs up as the page loads. */
  restore(shared: string[], drafts: Draft[]): void {
    const key = `active:${this.api.root}`;
    const last = windowStorage.readText(key) ?? browserStorage.readText(key);
    for (const path of shared) this.ensureFileTab(path);
    this.daemonPaths = new Set(shared);
    this.restoreDrafts(drafts);
    this.activate((last === null ? undefined : this.fileTab(last)) ?? this.all[0]);
    this.store.subscribe(() => {
      const { active } = this;
      if (active?.kind !== "file") return;
      for (const storage of [windowStorage, browserStorage]) {
        storage.write(key, active.file.state.path);
      }
    });
  }

  /** Gives each recovered draft to its file, or offers it there if the file has unsaved text. */
  restoreDrafts(drafts: Draft[]): void {
    for (const draft of drafts) {
      const { file } = this.ensureFileTab(draft.path);
      if (file.state.dirty) file.set({ otherDrafts: [...file.state.otherDrafts, draft] });
      else this.drafts.restore(file, draft);
      void reload(file);
    }
  }

  /**
   * Adds and removes file tabs to match the daemon's list. The active tab changes only if it is
   * removed.
   */
  syncWithDaemon(paths: string[]): void {
    const before = this.daemonPaths;
    this.daemonPaths = new Set(paths);
    for (const path of before) {
      const tab = this.fileTab(path);
      if (tab && !this.daemonPaths.has(path) && !hasUnsavedText(tab.file)) this.remove(tab);
    }
    for (const path of paths) if (!before.has(path)) this.ensureFileTab(path);
    if (!this.active) this.activate(this.all.at(-1), { focus: false });
  }

  move(from: string, to: string): void {
    for (const tab of this.all) {
      if (tab.kind !== "diff" && tab.kind !== "history") continue;
      if (isWithin(tab.path, from)) this.update({ ...tab, path: afterMove(tab.path, from, to) });
    }
    for (const file of this.files) {
      const path = afterMove(file.state.path, from, to);
      if (path === file.state.path) continue;
      const occupant = this.fileTab(path);
      // If both paths have unsaved text, each keeps its tab.
      if (!occupant || !hasUnsavedText(occupant.file)) {
        if (occupant) this.remove(occupant);
        file.movedAsideAt = isBackupOf(path, file.state.path) ? performance.now() : null;
        file.set({ path });
        this.store.setState({ tabs: [...this.all] });
      }
      if (file.readRequested) void reload(file);
    }
  }

  /** Opens a file, and tells the daemon, so that every client gets the tab. */
  async open(path: string, { place, focus = true }: { place?: Place; focus?: boolean } = {}) {
    const tab = this.ensureFileTab(path);
    const { file } = tab;
    this.bringForward(tab, focus);
    await file.enqueue(() => readNow(file, "editor::open"));
    if (place) goTo(file, place);
  }

  /** Shows a local tab, in place of the last one of its kind. */
  show(content: LocalContent, { focus = true } = {}): void {
    const tab = { ...content, id: idOf(content) };
    if (this.all.some(({ id }) => id === tab.id)) this.update(tab);
    else this.add(tab);
    this.activate(tab, { focus });
  }

  /** Adds a tab at the end, or in place of `replaced`. It becomes active only if `replaced` was. */
  add(tab: Tab, replaced?: Tab): void {
    if (!replaced) return this.store.setState({ tabs: [...this.all, tab] });
    const wasActive = this.active?.id === replaced.id;
    this.store.setState({ tabs: this.all.map((old) => (old.id === replaced.id ? tab : old)) });
    if (wasActive) this.activate(tab, { focus: false });
  }

  wasShown({ id }: Tab): boolean {
    return this.shownOrder.includes(id);
  }

  /** Changes what an open tab holds, without bringing it forward. */
  update(tab: Tab): void {
    this.store.setState({ tabs: this.all.map((old) => (old.id === tab.id ? tab : old)) });
  }

  /** Shows a tab. Its file is read again, since nothing reports a change in an ignored folder. */
  activate(tab: Tab | undefined, { focus = true } = {}): void {
    if (tab?.kind === "file") void reload(tab.file);
    this.bringForward(tab, focus);
  }

  private bringForward(tab: Tab | undefined, focus: boolean): void {
    if (tab) this.shownOrder = [...this.shownOrder.filter((id) => id !== tab.id), tab.id];

    const activeId = tab?.id ?? null;
    this.store.setState({ activeId, focusId: focus ? activeId : null });
  }

  step(by: 1 | -1, options?: { focus: boolean }): void {
    const index = this.all.findIndex((tab) => tab === this.active);
    this.activate(this.all.at((index + by) % this.all.length), options);
  }

  /** Closes a tab everywhere, and drops its unsaved text. */
  async close(tab: Tab): Promise<void> {
    if (tab.kind === "canvas") return this.closeCanvas(tab);
    this.remove(tab);
    this.activate(this.active);
    if (tab.kind !== "file") return;
    const { path, otherDrafts } = tab.file.state;
    this.daemonPaths.delete(path);
    await tab.file.enqueue(() => this.api.call("editor::buffers::close", { path }));
    // Other drafts of the file are restored, because the user discarded only the text that they
    // saw.
    this.restoreDrafts(otherDrafts);
  }

  private async closeCanvas(tab: CanvasTab): Promise<void> {
    // The frame is removed first, because its open connection would keep the extension's server
    // from closing.
    flushSync(() => this.remove(tab));
    this.activate(this.active);
    if (!tab.gone) await this.api.call("canvas::close", { instance_id: tab.instance.instance_id });
  }

  private ensureFileTab(path: string): FileTab {
    const known = this.fileTab(path);
    if (known) return known;
    const file = new OpenFile(this.api, path, (from, to) => this.move(from, to));
    const stopTracking = this.drafts.track(file);
    const unsubscribe = file.store.subscribe((now, before) => {
      // Once the last unsaved edit is undone, the tab can show the change on disk.
      if (before.dirty && !now.dirty && now.disk) void reload(file);
    });
    function dispose() {
      stopTracking();
      unsubscribe();
    }
    const tab: FileTab = { id: `file-${this.nextId++}`, kind: "file", file, dispose };
    this.add(tab);
    return tab;
  }

  /** Removes a tab from this page only, without telling the daemon. */
  remove(tab: Tab): void {
    if (tab.kind === "file") tab.dispose();
    const isRemoved = (other: Tab) =>
      other.id === tab.id ||
      (tab.kind === "file" && other.kind === "incoming" && other.file === tab.file);
    const tabs = this.all.filter((other) => !isRemoved(other));
    this.shownOrder = this.shownOrder.filter((id) => tabs.some((kept) => kept.id === id));
    this.store.setState({ tabs });
    if (this.active) return;
    // The next tab does not take the focus, so that keys meant for the closed tab cannot edit
    // another file.
    const previous = tabs.find(({ id }) => id === this.shownOrder.at(-1));
    this.activate(previous ?? tabs.at(-1), { focus: false });
  }
}

/** Each embedded editor has a tab of its own, since its frame may hold unsaved text. */
function idOf(content: LocalContent): string {
  return content.kind === "embedded" ? `embedded-${content.runId ?? "workspace"}` : content.kind;
}

function hasUnsavedText({ state }: OpenFile): boolean {
  return state.dirty || state.otherDrafts.length > 0;
}
