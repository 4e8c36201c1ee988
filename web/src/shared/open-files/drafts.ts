// Keeps unsaved text in browser storage, so that it survives a reload or a crash.
//
// Each draft has a key of its own and belongs to the page that holds a Web Lock of that name.
// Two browser tabs therefore never write over each other, and a closed tab's drafts can be claimed.
import { ChangeSet } from "@codemirror/state";
import { editsBetween, toText } from "../editor/text";
import { browserStorage, windowStorage } from "../lib/storage";
import type { Draft, FileState, OpenFile } from "./open-file";

const WRITE_DELAY_MS = 200;
/** A larger draft is not stored: no browser has room, and trying would stall every keystroke. */
const MAX_CHARACTERS = 5 * 2 ** 20;
/** How long a reloaded page waits for the previous page to release a draft's lock. */
const LOCK_WAIT_MS = 1_000;

export class Drafts {
  private readonly keys = new Map<OpenFile, string>();
  private readonly releases = new Map<string, () => void>();
  private readonly unwritten = new Set<OpenFile>();
  /** The drafts that this browser tab held before it was reloaded. */
  private inherited: unknown[];
  private timer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly root: string) {
    const held = windowStorage.read(`drafts:${root}`);
    this.inherited = Array.isArray(held) ? held : [];
    addEventListener("pagehide", () => this.flush());
    document.addEventListener("visibilitychange", () => this.flush());
    addEventListener("beforeunload", (event) => {
      this.flush();
      if ([...this.keys.keys()].some((file) => file.state.draftNotStored)) event.preventDefault();
    });
  }

  /** Takes over the drafts that no page holds: this tab's own first, then the newest. */
  async claim(): Promise<Draft[]> {
    const inherited = this.inherited;
    this.inherited = [];
    const claims = browserStorage
      .keys("draft:")
      .map((key) => this.claimOne(key, inherited.includes(key)));
    const drafts = (await Promise.all(claims)).filter((draft) => draft !== null);
    const own = (draft: Draft) => Number(inherited.includes(draft.key));
    return drafts.sort((a, b) => own(b) - own(a) || b.writtenAt - a.writtenAt);
  }

  /**
   * Stores `file`'s unsaved text as it changes. Returns a function that stops and drops its draft.
   */
  track(file: OpenFile): () => void {
    const unsubscribe = file.store.subscribe((now, before) => {
      if (!now.dirty) return this.dropDraftOf(file);
      if (sameDraft(now, before)) return;
      this.unwritten.add(file);
      this.timer ??= setTimeout(() => this.flush(), WRITE_DELAY_MS);
    });
    return () => {
      unsubscribe();
      this.dropDraftOf(file);
    };
  }

  /** Puts a claimed draft into a file that has no unsaved text. */
  restore(file: OpenFile, draft: Draft): void {
    file.rebase({ version: draft.baseVersion, text: toText(draft.baseText) }, toText(draft.text));
    const { conflict, conversion, editsToUnanswered: edits } = draft;
    const unanswered = edits ? ChangeSet.fromJSON(edits).apply(file.text) : null;
    file.set({ conflict, conversion, unanswered });
    if (file.state.dirty) this.keys.set(file, draft.key);
    else this.discard(draft.key);
    this.storeHeldKeys();
  }

  discard(key: string): void {
    browserStorage.write(key, null);
    this.releases.get(key)?.();
    this.releases.delete(key);
    this.storeHeldKeys();
  }

  private async claimOne(key: string, isInherited: boolean): Promise<Draft | null> {
    if (this.releases.has(key) || this.read(key) === null) return null;
    const options = isInherited
      ? { signal: AbortSignal.timeout(LOCK_WAIT_MS) }
      : { ifAvailable: true };
    if (!(await this.acquireLock(key, options))) return null;
    // The draft is read again, because the page that held it may have written it while closing.
    return this.read(key);
  }

  private flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    for (const file of [...this.unwritten]) {
      const stored = this.write(file);
      if (stored) this.unwritten.delete(file);
      file.set({ draftNotStored: !stored });
    }
  }

  private write(file: OpenFile): boolean {
    const { path, base, conflict, conversion, unanswered } = file.state;
    const key = this.keyOf(file);
    if (file.text.length + base.text.length > MAX_CHARACTERS) return false;
    const draft: Draft = {
      key,
      root: this.root,
      path,
      text: file.text.toString(),
      baseVersion: base.version,
      baseText: base.text.toString(),
      conflict,
      conversion,
      editsToUnanswered: unanswered && editsBetween(file.text, unanswered).toJSON(),
      writtenAt: Date.now(),
    };
    return browserStorage.write(key, draft);
  }

  private dropDraftOf(file: OpenFile): void {
    const key = this.keys.get(file);
    this.unwritten.delete(file);
    this.keys.delete(file);
    if (key !== undefined) this.discard(key);
    if (file.state.draftNotStored) file.set({ draftNotStored: false });
  }

  private keyOf(file: OpenFile): string {
    let key = this.keys.get(file);
    if (key === undefined) {
      key = `draft:${crypto.randomUUID()}`;
      this.keys.set(file, key);
      this.storeHeldKeys();
      void this.acquireLock(key, {});
    }
    return key;
  }

  private storeHeldKeys(): void {
    windowStorage.write(`drafts:${this.root}`, [...this.keys.values()]);
  }

  private read(key: string): Draft | null {
    const draft = browserStorage.read(key) as Partial<Draft> | null;
    const whole = [draft?.path, draft?.text, draft?.baseText].every((s) => typeof s === "string");
    return whole && draft?.root === this.root ? (draft as Draft) : null;
  }

  /** Resolves to whether the lock was granted. It is then held until `discard`. */
  private acquireLock(key: string, options: LockOptions): Promise<boolean> {
    return new Promise((resolve) => {
      const granted = (lock: Lock | null) => {
        resolve(lock !== null);
        return lock && new Promise<void>((release) => this.releases.set(key, release));
      };
      navigator.locks.request(`sidebench:${key}`, options, granted).catch(() => resolve(false));
    });
  }
}

function sameDraft(now: FileState, before: FileState): boolean {
  return (
    now.editor?.doc === before.editor?.doc &&
    now.base === before.base &&
    now.path === before.path &&
    now.conflict === before.conflict &&
    now.conversion === before.conversion &&
    now.unanswered === before.unanswered
  );
}
