// Keeps the daemon told of the files in which one window has unsaved text, in one workspace.
import type { WorkspaceRequestOf } from "./wire";

/** The daemon forgets a report after 90 s, because an editor can die unheard. */
const RENEWAL_MS = 30_000;
/** The daemon refuses a report with more paths. */
const MAX_PATHS = 1_000;

export class UnsavedReporter {
  private readonly editorId = crypto.randomUUID();
  private paths: string[] = [];
  /** Whether the daemon may still hold paths from an earlier report. */
  private mayBeListed = false;
  private isDue = false;
  private isSending = false;
  private renewal: ReturnType<typeof setTimeout> | undefined;

  /** A failure of `send` is not passed on, since the next report makes up for it. */
  constructor(
    private readonly send: (request: WorkspaceRequestOf<"editor::unsaved">) => Promise<unknown>,
  ) {}

  /** Reports the paths if they differ from the last, so it may be called on every keystroke. */
  set(paths: string[]): void {
    const now = [...new Set(paths)].sort().slice(0, MAX_PATHS);
    if (now.join("\0") === this.paths.join("\0")) return;
    this.paths = now;
    this.renew();
  }

  /** Reports again. A reconnection needs this, because a restart makes the daemon forget. */
  renew(): void {
    this.isDue = true;
    if (!this.isSending) void this.sendUntilCurrent();
  }

  /** Takes the report back at once, since a closing window cannot wait for an earlier answer. */
  withdraw(): void {
    clearTimeout(this.renewal);
    this.paths = [];
    if (this.mayBeListed) this.send({ editor_id: this.editorId, paths: [] }).catch(() => {});
  }

  /** One request is in flight at a time, so that an older report cannot replace a newer one. */
  private async sendUntilCurrent(): Promise<void> {
    this.isSending = true;
    clearTimeout(this.renewal);
    while (this.isDue) {
      this.isDue = false;
      const { paths } = this;
      this.mayBeListed ||= paths.length > 0;
      if (!this.mayBeListed) break;
      await this.send({ editor_id: this.editorId, paths }).then(
        () => (this.mayBeListed = paths.length > 0),
        () => {},
      );
    }
    this.isSending = false;
    if (this.paths.length > 0) this.renewal = setTimeout(() => this.renew(), RENEWAL_MS);
  }
}
