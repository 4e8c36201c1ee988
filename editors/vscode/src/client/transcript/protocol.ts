// The messages between the extension and a transcript's webview. None holds a token.
import type { Message, Run } from "@sidebench/client";

export interface TranscriptState {
  /** Undefined until it is read. */
  run?: Run;
  /** Why the transcript may be out of date. */
  warning?: string;
  canSteer: boolean;
  /** The theme colours of the run's agent, and of those that its request names. */
  colours?: [agent: string, id: string][];
}

export type ToWebview =
  { type: "state"; state: TranscriptState } | { type: "messages"; messages: Message[] };

/**
 * A click in the webview. It names the invocation or request that was on screen, not the latest
 * one.
 */
export type Action =
  | { type: "open"; path: string; line?: number }
  | { type: "changes" }
  | { type: "resume" }
  | { type: "resend"; invocationId: string }
  | { type: "apply" }
  | { type: "commit" }
  | { type: "undo" }
  | { type: "cancel"; invocationId: string }
  | { type: "answer"; requestId: string; allow?: boolean }
  | { type: "reverse"; undoId: string; path: string };

export type FromWebview = { type: "ready" } | Action;
