// The kinds of tab, and what each holds.
import type {
  AttentionItem,
  CanvasInstance,
  Change,
  ChangeGroup,
  Problem,
} from "@sidebench/client";
import type { DefinitionId } from "@sidebench/client/display/definitions";
import type { ExtensionRef } from "../daemon/canvas-list";
import { OpenFile } from "../open-files/open-file";
import type { Frame, Target } from "./editor-frame";

export type DiffScope = "head" | "worktree" | "index" | "upstream";

/** The moment just before a change. */
export interface PastPoint {
  changeId: number;
  at: string;
  /** Words that can follow "just before", such as "your change to a.txt". */
  entry: string;
  /** Narrows the point to one file. */
  path?: string;
}

/** The tabs that exist only in this page, and are not shared through the daemon. */
export type LocalContent =
  | { kind: "diff"; path: string; scope: DiffScope }
  | { kind: "change"; change: Change }
  | { kind: "group"; group: ChangeGroup }
  | { kind: "history"; path: string; changeId?: number }
  | { kind: "past"; point: PastPoint }
  | { kind: "review"; runId: string }
  | { kind: "run"; runId: string; atRequest?: boolean }
  | { kind: "worktree-file"; runId: string; path: string; line?: number }
  | { kind: "embedded"; editorId: string; runId: string | undefined; target: Target; frame: Frame }
  | { kind: "attention"; itemId: AttentionItem["id"] }
  | { kind: "definition"; definition: DefinitionId; version?: number }
  | { kind: "schedule"; scheduleId: string }
  | { kind: "canvas-logs"; extension: ExtensionRef }
  | { kind: "consent" | "companion" | "day" | "brief" }
  | { kind: "incoming"; file: OpenFile };

export type FileTab = { id: string; kind: "file"; file: OpenFile; dispose: () => void };

export interface CanvasTab {
  id: string;
  kind: "canvas";
  /** The instance as the daemon last listed it. */
  instance: CanvasInstance;
  /** Set once the daemon no longer lists the instance. */
  gone?: { fault?: Problem };
}

export type Tab = FileTab | CanvasTab | (LocalContent & { id: string });

export type EmbeddedTab = Extract<Tab, { kind: "embedded" }>;

export type WorktreeFileTab = Extract<Tab, { kind: "worktree-file" }>;
