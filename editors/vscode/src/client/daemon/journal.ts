// Caches the journal's diffs and blame for each file, until that file changes.
import type { BlameRange, DaemonEvent, FileDiff } from "@sidebench/client";
import * as vscode from "vscode";
import type { Link } from "./link";
import type { Place } from "./places";

export interface Blamed {
  /** The text that the ranges' line numbers refer to. */
  text: string;
  ranges: BlameRange[];
}

/** Tells whether a file's cached answers were invalidated. */
export type Outdated = (place: Place) => boolean;

const MAX_CACHED = 300;
/** Batches a burst of changes into one `onDidChange` event. */
const PAUSE_MS = 150;

function keyOf({ root, path }: Place): string {
  return `${root}\0${path}`;
}

export class Journal {
  private readonly cache = new Map<string, Map<string, Promise<unknown>>>();
  private outdated: Set<string> | "all" = new Set();
  private announcement: NodeJS.Timeout | undefined;
  private readonly changed = new vscode.EventEmitter<Outdated>();
  private readonly subscriptions: vscode.Disposable;
  readonly onDidChange = this.changed.event;

  constructor(private readonly link: Link) {
    this.subscriptions = vscode.Disposable.from(
      this.changed,
      link.onEvent((event) => this.follow(event)),
      link.onDidChange(() => link.state !== "reconnecting" && this.invalidate()),
    );
  }

  /** A run's diff of one file, with both texts. Undefined if the run left the file as it was. */
  file(place: Place, run_id: string): Promise<FileDiff | undefined> {
    const request = { root: place.root, paths: [place.path], run_id, texts: true };
    return this.cached(place, run_id, async () => {
      return (await this.link.client.call("journal::diff", request)).files[0];
    });
  }

  /** The ranges that runs wrote in a file. Undefined if there are none. */
  blame(place: Place): Promise<Blamed | undefined> {
    return this.cached(place, "blame", async () => {
      const { version, ranges } = await this.link.client.call("journal::blame", place);
      const ofRuns = ranges.filter(({ author }) => author?.run_id ?? author?.candidates.length);
      if (ofRuns.length === 0) return undefined;
      const file = await this.link.client.call("editor::read", place);
      // If the file changed between the two reads, its change event causes another read.
      return file.version === version ? { text: file.content, ranges: ofRuns } : undefined;
    });
  }

  dispose(): void {
    clearTimeout(this.announcement);
    this.subscriptions.dispose();
  }

  private cached<Value>(place: Place, key: string, read: () => Promise<Value>): Promise<Value> {
    const file = keyOf(place);
    const answers = this.cache.get(file) ?? new Map<string, Promise<unknown>>();
    this.cache.delete(file);
    this.cache.set(file, answers);
    const [oldest] = this.cache.keys();
    if (oldest && this.cache.size > MAX_CACHED) this.cache.delete(oldest);
    if (!answers.has(key)) answers.set(key, read());
    return answers.get(key) as Promise<Value>;
  }

  private follow({ type, data }: DaemonEvent): void {
    if (type === "reset" || (type === "journal::updated" && !data.paths)) {
      this.invalidate();
    } else if (type === "journal::updated" || type === "editor::changed") {
      const paths = type === "editor::changed" ? [data.path, data.from] : data.paths;
      for (const path of paths ?? []) if (path !== null) this.invalidate({ root: data.root, path });
    }
  }

  private invalidate(place?: Place): void {
    if (place) {
      this.cache.delete(keyOf(place));
      if (this.outdated !== "all") this.outdated.add(keyOf(place));
    } else {
      this.cache.clear();
      this.outdated = "all";
    }
    this.announcement ??= setTimeout(() => {
      const { outdated } = this;
      this.outdated = new Set();
      this.announcement = undefined;
      this.changed.fire((each) => outdated === "all" || outdated.has(keyOf(each)));
    }, PAUSE_MS);
  }
}
