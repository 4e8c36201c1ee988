// A file that is open in this page: its text, the disk text that it started from, and its errors.
// The text is held here, not in a view, so that it survives a switch of tabs.
import {
  Transaction,
  type EditorState,
  type StateEffect,
  type Text,
  type TransactionSpec,
} from "@codemirror/state";
import type { EditorView } from "@codemirror/view";
import type { Author, Change, FileText, RequestOf, WorkspaceClient } from "@sidebench/client";
import { createStore, type StoreApi } from "zustand";
import { createEditorState } from "../editor/setup";
import { editsBetween, placeInRewrite, toText } from "../editor/text";
import type { Merge } from "../lib/clashes";

/** A text that edits start from. `version` is null if the disk never held exactly this text. */
export interface Base {
  version: string | null;
  text: Text;
}

/** A merge that waits for the user to resolve its clashes. */
export interface Conflict extends Merge {
  theirs: { version: string; text: string };
  author: Author | null;
}

export type Format = Pick<
  FileText,
  "encoding" | "line_ending" | "language" | "read_only" | "target" | "truncated"
>;

export type Conversion = Pick<RequestOf<"editor::save">, "encoding" | "line_ending">;

export interface FileState {
  path: string;
  /** Null until the file has been read. */
  editor: EditorState | null;
  base: Base;
  format: Format | null;
  dirty: boolean;
  /** Set while the disk no longer holds `base`. */
  disk: { kind: "changed" | "deleted"; author: Author | null } | null;
  conflict: Conflict | null;
  /** What the last save was to convert the file to, if a conflict or an error stopped it. */
  conversion: Conversion | undefined;
  /** The text of a save that has had no answer, and so may or may not be on disk. */
  unanswered: Text | null;
  readError: unknown;
  saveError: unknown;
  /** Browser storage refused the unsaved text, so closing the page would lose it. */
  draftNotStored: boolean;
  /** Further unsaved texts for this path, left by browser tabs that are gone. */
  otherDrafts: Draft[];
  previewing: boolean;
  /** The heading that the preview has yet to scroll to. */
  section: string | null;
}

export class OpenFile {
  readonly store: StoreApi<FileState>;
  /** Whether the text has been asked for. A tab that was never shown is not read. */
  readRequested = false;
  lastChange: Change | null = null;
  /** When it was moved to a backup's name, by `performance.now()`. Null after any other move. */
  movedAsideAt: number | null = null;
  /** What the disk held when it was last read. Line numbers from outside the tab refer to this. */
  lastRead: Text | null = null;
  /** The encoding that the user has chosen for this file, which then is no longer a guess. */
  namedEncoding: Conversion["encoding"];
  view: EditorView | null = null;
  /** Where to scroll when a view next shows the file. */
  scroll: StateEffect<unknown> | undefined;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    readonly api: WorkspaceClient,
    path: string,
    /** Takes the file's tab along a move that no event has reported. */
    readonly followMove: (from: string, to: string) => void,
  ) {
    this.store = createStore<FileState>(() => ({
      path,
      editor: null,
      base: { version: null, text: toText("") },
      format: null,
      dirty: false,
      disk: null,
      conflict: null,
      conversion: undefined,
      unanswered: null,
      readError: null,
      saveError: null,
      draftNotStored: false,
      otherDrafts: [],
      previewing: false,
      section: null,
    }));
  }

  get state(): FileState {
    return this.store.getState();
  }

  get text(): Text {
    return this.state.editor?.doc ?? this.state.base.text;
  }

  set(change: Partial<FileState>): void {
    const { editor, base } = { ...this.state, ...change };
    this.store.setState({ ...change, dirty: editor !== null && !editor.doc.eq(base.text) });
  }

  /** Runs reads and saves one at a time, so that none acts on a base that another is replacing. */
  enqueue<Result>(task: () => Promise<Result>): Promise<Result> {
    const result = this.queue.then(task);
    this.queue = result.catch(() => {});
    return result;
  }

  /** Applies editor transactions. Every edit, typed or not, comes through here. */
  apply(transactions: readonly Transaction[], alongside: Partial<FileState> = {}): void {
    this.view?.update(transactions);
    for (const { changes } of transactions) this.scroll = this.scroll?.map(changes);
    this.set({ editor: transactions.at(-1)?.state ?? this.state.editor, ...alongside });
  }

  dispatch(spec: TransactionSpec): void {
    if (this.state.editor) this.apply([this.state.editor.update(spec)]);
  }

  /**
   * Shows `text` as edits on `base`. This stays out of the undo history,
   * because undo must not take back what someone else wrote.
   */
  rebase(base: Base, text: Text): void {
    const { editor, path } = this.state;
    const alongside = { base, disk: null, conflict: null };
    if (!editor) return this.set({ editor: createEditorState(path, text), ...alongside });
    const changes = editsBetween(editor.doc, text);
    const anchor = placeInRewrite(editor.selection.main.head, editor.doc, text, changes);
    const transaction = editor.update({
      changes,
      selection: anchor === undefined ? undefined : { anchor },
      scrollIntoView: anchor !== undefined,
      annotations: Transaction.addToHistory.of(false),
      filter: false,
    });
    this.apply([transaction], alongside);
  }
}

export interface Draft {
  key: string;
  root: string;
  path: string;
  text: string;
  baseVersion: string | null;
  baseText: string;
  conflict: Conflict | null;
  conversion?: Conversion;
  /** The edits that turn `text` into that of an unanswered save, as a `ChangeSet`'s JSON. */
  editsToUnanswered?: unknown;
  writtenAt: number;
}
