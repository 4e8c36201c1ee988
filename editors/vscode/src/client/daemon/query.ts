// Keeps the answer to one request current. However often it is refreshed, one request is in flight
// at a time.
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { hasCode } from "@sidebench/client";
import { explain } from "@sidebench/client/display/words";
import * as vscode from "vscode";

/** Bounds the rate of requests during a burst of events, such as a checkout. */
const PAUSE_MS = 150;

export class Query<Value> {
  /** Undefined until it is read, and after a failure: an old value would mislead. */
  value: Value | undefined;
  error: string | undefined;
  private isStale = false;
  private isReading = false;
  private generation = 0;
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  constructor(
    private readonly read: (previous: Value | undefined) => Promise<Value>,
    private readonly pauseMs = PAUSE_MS,
  ) {}

  refresh(): void {
    this.isStale = true;
    if (!this.isReading) void this.readUntilCurrent();
  }

  /** Clears the value, and drops the answer to a request that is still in flight. */
  clear(): void {
    this.generation++;
    this.isStale = false;
    this.setResult(undefined, undefined);
  }

  private async readUntilCurrent(): Promise<void> {
    this.isReading = true;
    while (this.isStale) {
      this.isStale = false;
      const { generation } = this;
      try {
        const value = await this.read(this.value);
        if (generation === this.generation) this.setResult(value, undefined);
      } catch (error) {
        // Connection errors are not stored: the link shows them, and everything is read again when
        // it is back.
        if (generation === this.generation && !hasCode(error, "unreachable", "unauthenticated")) {
          this.setResult(undefined, explain(error));
        }
      }
      await sleep(this.pauseMs);
    }
    this.isReading = false;
  }

  private setResult(value: Value | undefined, error: string | undefined): void {
    if (error === this.error && isDeepStrictEqual(value, this.value)) return;
    this.value = value;
    this.error = error;
    this.changed.fire();
  }
}
