// The attention view: what needs the user, and beneath it what they have put aside.
import { basename } from "node:path";
import type { AttentionItem, PermissionRequest, Run } from "@sidebench/client";
import {
  ABOUT_DESTROYED,
  ABOUT_JOINED,
  ABOUT_LEFT_WORKTREE,
  ABOUT_NOTIFY_FAILED,
  ABOUT_SKIPPED,
  ABOUT_STASH_TAKEN,
  ABOUT_TRIMMED,
  filesHeading,
  kindLabel,
  stateLabel,
} from "@sidebench/client/display/attention";
import {
  byAuthors,
  endangeredFiles,
  endangeredWarning,
} from "@sidebench/client/display/permission";
import { canResume, isLive } from "@sidebench/client/display/runs";
import { shortTime } from "@sidebench/client/display/words";
import * as vscode from "vscode";
import { escapeMarkup, itemLabels, oneLine } from "../display/labels";
import { openFile } from "../files/open";
import { destroyedRows } from "./destroyed";
import { PathRow } from "./path-row";
import { GroupRow, Row, type RowAppearance } from "./tree";
import type { ViewContext } from "./view-context";

const ICONS: Record<string, string> = {
  permission: "question",
  question: "comment-discussion",
  conflict: "git-merge",
  dropped_lines: "diff-removed",
  destroyed: "trash",
  stash_taken: "git-stash-pop",
  left_worktree: "sign-out",
  files_skipped: "debug-step-over",
  joined: "merge",
  history_trimmed: "history",
  failed: "error",
  stuck: "watch",
  schedule_failing: "calendar",
  canvas_prompt: "comment",
  notify_failed: "bell-slash",
};

const EXPLANATIONS: Partial<Record<string, string>> = {
  destroyed: ABOUT_DESTROYED,
  stash_taken: ABOUT_STASH_TAKEN,
  left_worktree: ABOUT_LEFT_WORKTREE,
  files_skipped: ABOUT_SKIPPED,
  joined: ABOUT_JOINED,
  history_trimmed: ABOUT_TRIMMED,
  notify_failed: ABOUT_NOTIFY_FAILED,
};

export class ItemRow extends Row {
  /** Undefined for an item without a run, and for a resolved one whose run is not listed. */
  readonly run: Run | undefined;
  /** The item's request, if that would take others' work. */
  private readonly risky: PermissionRequest | undefined;

  constructor(
    private readonly viewContext: ViewContext,
    readonly item: AttentionItem,
  ) {
    super();
    const run = (this.run = viewContext.model.run(item.run_id));
    const request = item.kind === "permission" ? run?.pending_permission : undefined;
    // `children` is set only if there are some, because it gives the row an expand arrow.
    if (run && request?.endangers.length) {
      this.risky = request;
      const root = viewContext.model.rootOf(run);
      this.children = () =>
        endangeredFiles(request).map(
          (file) => new PathRow(viewContext, { root, path: file.path }, byAuthors(file)),
        );
    } else if (item.kind === "destroyed") {
      this.children = () => destroyedRows(viewContext, item);
    } else if (item.paths.length > (item.path === null ? 0 : 1)) {
      this.children = () =>
        item.paths.map((path) => new PathRow(viewContext, { root: item.root, path }));
    }
  }

  describe(): RowAppearance {
    const { item, run, risky } = this;
    const { kind, state, note } = item;
    const disposition = state !== "open" && stateLabel(item);
    const explanation = risky ? endangeredWarning(risky) : EXPLANATIONS[kind];
    const files = risky ? "the files" : filesHeading(item).toLowerCase();
    const tone = risky || kind.includes("fail") ? "list.errorForeground" : "list.warningForeground";
    return {
      id: item.id,
      label: oneLine(item.title, 200),
      description: [
        this.viewContext.model.showsAll && basename(item.root),
        disposition || kindLabel(kind),
        note && oneLine(note),
        shortTime(item.created_at),
      ],
      tooltip: [
        ...itemLabels(item, run),
        ...(explanation ? [explanation] : []),
        ...(this.children ? [`Unfold it for ${files}.`] : []),
        ...(item.canvas ? ["Click for the whole prompt, and how to send it."] : []),
        ...(disposition ? [`${disposition}. ${note ?? ""}`] : []),
      ],
      icon: risky ? "warning" : (ICONS[kind] ?? "bell"),
      colour: disposition ? "disabledForeground" : tone,
      menuContext: [
        "item",
        `is-${state}`,
        kind === "permission" && Boolean(run?.pending_permission) && "asking",
        kind === "question" && Boolean(run?.pending_question) && "asking",
        kind === "stuck" && run !== undefined && isLive(run) && "cancellable",
        kind === "failed" && run !== undefined && canResume(run) && "resumable",
        kind === "dropped_lines" && item.change_id !== null && "restorable",
        kind === "destroyed" && item.change_id !== null && "destroyed",
        kind === "left_worktree" && item.change_id !== null && "strayed",
        kind === "stash_taken" && "unstashed",
        kind !== "destroyed" && item.path !== null && "exists",
      ],
    };
  }

  override open(): unknown {
    const { item, viewContext } = this;
    if (item.canvas) return viewContext.diffs.showPrompt(item);
    if (item.conflicts.length > 0) return viewContext.diffs.showClashes(item);
    if (item.path !== null && item.line !== null) {
      return openFile(viewContext.model, { root: item.root, path: item.path }, item.line);
    }
    if (["files_skipped", "history_trimmed", "notify_failed"].includes(item.kind)) {
      // A notification would be cut to one line.
      const options = { modal: true, detail: EXPLANATIONS[item.kind] };
      return vscode.window.showInformationMessage(escapeMarkup(item.title), options);
    }
    // A destroyed file may have no lines to compare, so that item opens its run.
    if (item.kind !== "destroyed" && item.path !== null && item.change_id !== null) {
      return viewContext.diffs.showChange({ root: item.root, path: item.path }, item.change_id);
    }
    if (item.schedule_id !== null) {
      return vscode.commands.executeCommand("sidebench.schedules.focus");
    }
    return item.run_id !== null && viewContext.transcripts.show(item.run_id);
  }
}

export function attentionRows(viewContext: ViewContext): Row[] {
  const rows = (viewContext.model.attention.value ?? []).map(
    (item) => new ItemRow(viewContext, item),
  );
  const listed = rows.filter(({ item }) => item.state === "open" || item.state === "acknowledged");
  const hidden = rows.filter((row) => !listed.includes(row));
  if (hidden.length === 0) return listed;
  const look = { id: "hidden", label: "Put aside", description: [String(hidden.length)] };
  return [...listed, new GroupRow({ ...look, icon: "archive" }, () => hidden)];
}
