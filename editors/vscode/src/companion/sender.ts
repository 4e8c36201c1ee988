// Sends activities to the intake one at a time and in order, and keeps track of the connection.
import { randomUUID } from "node:crypto";
import type { CompanionCredential } from "../connection/credential";
import type { Answer } from "./intake";
import type { Activity, Observation } from "./observation";
import type { CompanionState } from "./state";

export const QUEUE_LIMIT = 100;
/** How often an idle sender checks that the daemon is there, and a failed one tries again. */
export const CHECK_EVERY_MS = 5000;

export interface SenderOptions {
  appName: string;
  credential(): CompanionCredential | undefined;
  ask(credential: CompanionCredential, observation?: Observation): Promise<Answer>;
  onState(state: CompanionState): void;
  /** Called when the queue starts to drop its oldest entries. */
  onOverflow(): void;
}

export class Sender {
  private readonly editorSession = randomUUID();
  private seq = 0;
  private queue: Observation[] = [];
  private overflowing = false;
  private wasCapturing = false;
  private lastPlace: string | undefined;
  private state: CompanionState | undefined;
  private timer: NodeJS.Timeout | undefined;
  /** `holding` is a wait that a new activity must not cut short. */
  private phase: "idle" | "asking" | "holding" | "disposed" = "idle";

  constructor(private readonly options: SenderOptions) {}

  report(activity: Activity): void {
    const credential = this.options.credential();
    if (!credential || this.state?.kind === "unpaired") return;
    if (this.state?.kind === "daemon-down" && !this.wasCapturing) return;
    if (!activity.event) {
      const place = JSON.stringify(activity);
      if (place === this.lastPlace) return;
      this.lastPlace = place;
    }
    this.queue.push({
      source: "editor",
      app: { bundleId: credential.appId, name: this.options.appName },
      ...activity,
      editorSession: this.editorSession,
      seq: ++this.seq,
      observedAtMs: Date.now(),
    });
    if (this.queue.length > QUEUE_LIMIT) {
      this.queue.shift();
      if (!this.overflowing) this.options.onOverflow();
      this.overflowing = true;
    }
    if (this.phase === "idle") void this.step();
  }

  /** Lets the next active editor through even if it repeats the last. */
  forgetPlace(): void {
    this.lastPlace = undefined;
  }

  /** Starts, or starts afresh with a new credential. */
  connect(): void {
    this.state = undefined;
    this.forgetPlace();
    if (this.phase === "idle" || this.phase === "holding") void this.step();
  }

  dispose(): void {
    this.phase = "disposed";
    clearTimeout(this.timer);
  }

  private async step(): Promise<void> {
    clearTimeout(this.timer);
    const credential = this.options.credential();
    if (!credential) return this.handleAnswer({ kind: "no-token" });

    const observation = this.queue[0];
    this.phase = "asking";
    const answer = await this.options.ask(credential, observation);
    if (this.phase !== "asking") return;
    // An answer about a credential that has since been replaced says nothing of the new one.
    const now = this.options.credential();
    const replaced = now?.token !== credential.token || now.port !== credential.port;
    if (replaced && (answer.kind === "unpaired" || answer.kind === "daemon-down")) {
      return this.step();
    }
    if (answer.kind === "throttled") return this.wait("holding", answer.waitMs);
    this.handleAnswer(answer, observation);
  }

  private handleAnswer(answer: CompanionState, sent?: Observation): void {
    if (answer.kind !== "connected" || !this.hasReportResult()) {
      this.state = answer;
      this.options.onState(answer);
    }
    if (answer.kind === "daemon-down") {
      // The queue is dropped if capture was off, so that a daemon that restarts with capture on
      // stores none of it.
      if (!this.wasCapturing) this.queue = [];
      // Queued reports are retried with the same sequence numbers, so the daemon can drop
      // duplicates.
      return this.wait("holding", CHECK_EVERY_MS);
    }
    if (answer.kind === "recording") this.wasCapturing = true;
    if (answer.kind === "not-capturing" && answer.reason !== "collector-not-running") {
      this.wasCapturing = false;
    }

    const mayNotSend = answer.kind === "no-token" || answer.kind === "unpaired";
    this.queue = mayNotSend ? [] : this.queue.filter((waiting) => waiting !== sent);
    if (this.queue.length > 0) return void this.step();
    this.overflowing = false;
    this.wait("idle", CHECK_EVERY_MS);
  }

  /**
   * Whether the state is the result of a report. A health check says less, so it must not replace
   * that.
   */
  private hasReportResult(): boolean {
    const kinds = ["recording", "not-capturing", "dropped", "rejected"];
    return this.state !== undefined && kinds.includes(this.state.kind);
  }

  private wait(phase: "idle" | "holding", ms: number): void {
    this.phase = phase;
    this.timer = setTimeout(() => void this.step(), ms);
  }
}
