// Follows the daemon's event stream: each event once and in order, across drops and restarts.
import { createParser, type EventSourceMessage } from "eventsource-parser";
import type { Client } from "./client";
import { hasCode } from "./errors";
import type { DaemonEvent } from "./wire";

export type StreamState = "connecting" | "live" | "reconnecting" | "unauthenticated";

export interface StreamOptions {
  /** Deliver the events after this cursor. Without one the stream starts now. */
  after?: number;
  root?: string;
  onEvent: (event: DaemonEvent) => void;
  onState?: (state: StreamState) => void;
  /** Silence for this long means that the connection is dead. */
  stallMs?: number;
  /** How long to wait after this many failures in a row. */
  backoffMs?: (failures: number) => number;
}

const HEARTBEAT_MS = 15_000;
const STALL_MS = 2 * HEARTBEAT_MS + 5_000;

/** Doubles from a quarter of a second to five, with jitter so that clients spread out. */
export function backoffMs(failures: number): number {
  return Math.min(250 * 2 ** (failures - 1), 5_000) * (0.75 + Math.random() / 4);
}

export class EventStream {
  state: StreamState = "connecting";
  /** The position of the last event delivered, or where the stream began. */
  cursor: number | undefined;
  private closed = false;
  private failures = 0;
  private connection?: AbortController;
  private stopWaiting?: () => void;

  constructor(
    private readonly client: Client,
    private readonly options: StreamOptions,
  ) {
    this.cursor = options.after;
    void this.run();
  }

  /** Cuts the current backoff short, when there is reason to think that the daemon is back. */
  retryNow(): void {
    this.stopWaiting?.();
  }

  close(): void {
    this.closed = true;
    this.connection?.abort();
    this.stopWaiting?.();
  }

  private async run(): Promise<void> {
    while (!this.closed) {
      const error = await this.read().catch((error: unknown) => error);
      if (this.closed) return;
      // A refused token is retried too: the client's token may be replaced at any time.
      this.enter(hasCode(error, "unauthenticated") ? "unauthenticated" : "reconnecting");
      await this.wait((this.options.backoffMs ?? backoffMs)(++this.failures));
    }
  }

  /** Reads one connection to its end. */
  private async read(): Promise<void> {
    const connection = (this.connection = new AbortController());
    const watch = () => setTimeout(() => connection.abort(), this.options.stallMs ?? STALL_MS);
    let watchdog = watch();
    try {
      const response = await this.client.send(this.path(), { signal: connection.signal });
      const start = response.headers.get("sidebench-cursor");
      if (start === null || response.body === null) return;
      this.cursor ??= Number(start);
      this.enter("live");

      const parser = createParser({ onEvent: (message) => this.deliver(message) });
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
        clearTimeout(watchdog);
        watchdog = watch();
        this.failures = 0;
        parser.feed(chunk.value);
      }
    } finally {
      clearTimeout(watchdog);
      connection.abort();
    }
  }

  private path(): string {
    const query = new URLSearchParams();
    if (this.cursor !== undefined) query.set("after", String(this.cursor));
    if (this.options.root !== undefined) query.set("root", this.options.root);
    return `/api/v1/events?${query.toString()}`;
  }

  private deliver(message: EventSourceMessage): void {
    if (this.closed) return;
    const event = { type: message.event, data: JSON.parse(message.data) as unknown } as DaemonEvent;
    if (event.type === "reset") this.cursor = event.data.cursor;
    else if (message.id !== undefined) this.cursor = Number(message.id);
    this.options.onEvent(event);
  }

  private enter(state: StreamState): void {
    if (state === this.state) return;
    this.state = state;
    this.options.onState?.(state);
  }

  private wait(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, ms);
      this.stopWaiting = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }
}
