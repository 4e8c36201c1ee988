// The messages between the extension and the webview of a transcript or the launch form. None holds
// a token.
import {
  EMPTY_DRAFT,
  withAdded,
  withoutSent,
  type Abilities,
  type Draft,
  type Message,
  type Question,
  type Run,
} from "@sidebench/client";
import type { Entries, KeptEntries } from "@sidebench/client/display/questions";

export interface TranscriptState {
  /** Undefined until it is read. */
  run?: Run;
  /** Why the transcript may be out of date. */
  warning?: string;
  canSteer: boolean;
  /** Unlike `canSteer`, this stays as it is while the daemon is away. */
  isReadOnly: boolean;
  abilities: Abilities | null;
  /** The theme colours of the run's agent, and of those that its request names. */
  colours?: [agent: string, id: string][];
}

export interface LaunchState {
  /** Undefined until they are read. */
  agents?: string[];
  agent?: string;
  abilities: Abilities | null;
  warning?: string;
}

/** The next prompt, and what is filled in of an answer. */
export interface Entered extends Draft {
  answer: KeptEntries | null;
}

export const BLANK: Entered = { ...EMPTY_DRAFT, answer: null };

/** The webview gets the edit and not its result, because the user may have typed on meanwhile. */
export type DraftEdit = { added: Partial<Draft> } | { sent: Draft };

export function withEdit(draft: Draft, edit: DraftEdit): Draft {
  return "added" in edit ? withAdded(draft, edit.added) : withoutSent(draft, edit.sent);
}

export type ToWebview =
  | { type: "state"; state: TranscriptState }
  | { type: "messages"; messages: Message[] }
  | { type: "launch"; state: LaunchState }
  | { type: "entered"; entered: Entered }
  | { type: "edit"; edit: DraftEdit }
  | { type: "answered" }
  | { type: "reply"; id: string; value?: unknown; failure?: string };

/** What a webview waits for. It shows a failure itself. */
export type Request =
  | { type: "find"; query: string }
  | { type: "attachment"; attachmentId: string }
  | { type: "send"; draft: Draft; steer: boolean }
  | { type: "answer"; question: Question; entries: Entries | null }
  | { type: "probe"; agent: string }
  | { type: "launch"; agent: string; draft: Draft };

export interface Replies extends Record<Request["type"], unknown> {
  find: string[];
  attachment: string | null;
}

/**
 * A click in the webview. It names the invocation or request that was on screen, not the latest
 * one.
 */
export type Action =
  | { type: "open"; path: string; line?: number }
  | { type: "changes" }
  | { type: "resume" }
  | { type: "resend"; invocationId: string }
  | { type: "takeBack"; invocationId: string }
  | { type: "stopBackground" }
  | { type: "apply" }
  | { type: "commit" }
  | { type: "undo" }
  | { type: "cancel"; invocationId: string }
  | { type: "answer"; requestId: string; allow?: boolean }
  | { type: "reverse"; undoId: string; path: string };

export type FromWebview =
  | { type: "ready" }
  | { type: "action"; action: Action }
  | { type: "request"; id: string; request: Request }
  | { type: "enter"; change: Partial<Entered> }
  | { type: "agent"; name: string };
