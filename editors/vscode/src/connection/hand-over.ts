// Watches for this editor's hand-over file, claims it, passes it on and deletes it.
import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { readdir, rename } from "node:fs/promises";
import { join } from "node:path";
import { readHandOver, Refusal, type HandOver } from "./hand-over-file";

/** The folder is polled, not watched, because it and the home may be created and deleted. */
const POLL_MS = 1000;
/**
 * How long a claimed file stays for the windows that lost the race. In a browser each tab has its
 * own copy of the secrets and hears of no other tab's change, so each must read the file itself.
 */
export const SHARE_FOR_MS = 5000;
/**
 * A claimed file is deleted this long before it expires, or the daemon would revoke its
 * credentials.
 */
const EXPIRY_MARGIN_MS = 2000;

interface Handlers {
  store(handOver: HandOver): Promise<void>;
  /** Called in every window: the one that claimed the file may be a browser tab that is closed. */
  refused(reason: string): void;
  failed(error: unknown): void;
}

export class HandOverWatcher {
  private readonly seen = new Set<string>();
  private readonly deletions = new Map<string, NodeJS.Timeout>();
  private nextPoll: NodeJS.Timeout | undefined;
  private lastFailure: string | undefined;
  private disposed = false;

  constructor(
    private readonly folder: string,
    private readonly editor: string,
    private readonly handlers: Handlers,
  ) {}

  /** Resolves after the first poll, and keeps polling. */
  async watch(): Promise<void> {
    try {
      await this.poll();
      this.lastFailure = undefined;
    } catch (error) {
      if (String(error) !== this.lastFailure) this.handlers.failed(error);
      this.lastFailure = String(error);
    }
    if (!this.disposed) this.nextPoll = setTimeout(() => void this.watch(), POLL_MS);
  }

  dispose(): void {
    this.disposed = true;
    clearTimeout(this.nextPoll);
    for (const path of this.deletions.keys()) this.delete(path);
  }

  private async poll(): Promise<void> {
    const staged = `${this.editor}.json`;
    const claimedPrefix = `${staged}.claimed-`;
    let names = await this.list();
    if (names.includes(staged)) {
      // The time makes claims sort from old to new, so the newest is stored last.
      const claimed = `${claimedPrefix}${Date.now()}-${randomUUID()}`;
      await rename(join(this.folder, staged), join(this.folder, claimed)).catch(unlessMissing);
      names = await this.list();
    }
    for (const name of names.sort()) {
      if (!name.startsWith(claimedPrefix) || this.seen.has(name)) continue;
      this.seen.add(name);
      await this.take(join(this.folder, name));
    }
  }

  /** A file that is refused, or cannot be stored, stays for the daemon to revoke. */
  private async take(path: string): Promise<void> {
    const handOver = await readHandOver(path, this.editor).catch((error: unknown) =>
      error instanceof Refusal ? this.handlers.refused(error.message) : unlessMissing(error),
    );
    if (!handOver) return;
    await this.handlers.store(handOver);
    const timeLeft = Date.parse(handOver.expires_at) - Date.now() - EXPIRY_MARGIN_MS;
    if (this.disposed || timeLeft <= 0) return this.delete(path);
    const deletion = setTimeout(() => this.delete(path), Math.min(SHARE_FOR_MS, timeLeft));
    this.deletions.set(path, deletion);
  }

  /** Synchronous, so that it also completes while the window closes. */
  private delete(path: string): void {
    clearTimeout(this.deletions.get(path));
    this.deletions.delete(path);
    try {
      rmSync(path, { force: true });
    } catch (error) {
      this.handlers.failed(error);
    }
  }

  private async list(): Promise<string[]> {
    return (await readdir(this.folder).catch(unlessMissing)) ?? [];
  }
}

function unlessMissing(error: unknown): undefined {
  if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
}
