// The attention view: what needs the person, and beneath it what they have put aside.
import { basename } from "node:path";
import type { AttentionItem, Run } from "@sidebench/client";
import { filesHeading, kindLabel, stateLabel } from "@sidebench/client/display/attention";
import { canResume, isLive } from "@sidebench/client/display/runs";
import { shortTime } from "@sidebench/client/display/words";
import * as vscode from "vscode";
import { itemLabels, oneLine } from "../display/labels";
import { PathRow } from "./path-row";
import type { Scene } from "./scene";
import { GroupRow, Row, type Look } from "./tree";

const ICONS: Record<string, string> = {
  permission: "question",
  conflict: "git-merge",
  dropped_lines: "diff-removed",
  failed: "error",
  stuck: "watch",
  schedule_failing: "calendar",
  canvas_prompt: "comment",
};

export class ItemRow extends Row {
  /** Undefined for an item without a run, and for a resolved one whose run is not listed. */
  readonly run: Run | undefined;

  constructor(
    private readonly scene: Scene,
    readonly item: AttentionItem,
  ) {
    super();
    this.run = scene.board.run(item.run_id);
    // With nothing under it, a row has no arrow.
    if (item.paths.length > 1)
      this.children = () => item.paths.map((path) => new PathRow(scene, { root: item.root, path }));
  }

  look(): Look {
    const { item, run } = this;
    const { kind, state, note } = item;
    const standing = state !== "open" && stateLabel(item);
    const tone = kind.includes("fail") ? "list.errorForeground" : "list.warningForeground";
    return {
      id: item.id,
      label: oneLine(item.title, 200),
      description: [
        this.scene.board.showsAll && basename(item.root),
        standing || kindLabel(kind),
        note && oneLine(note),
        shortTime(item.created_at),
      ],
      tooltip: [
        ...itemLabels(item, run),
        ...(item.paths.length > 1 ? [`Unfold it for ${filesHeading(item).toLowerCase()}.`] : []),
        ...(item.canvas ? ["Click for the whole prompt, and how to send it."] : []),
        ...(standing ? [`${standing}. ${note ?? ""}`] : []),
      ],
      icon: ICONS[kind] ?? "bell",
      colour: standing ? "disabledForeground" : tone,
      traits: [
        "item",
        `is-${state}`,
        kind === "permission" && Boolean(run?.pending_permission) && "asking",
        kind === "stuck" && run !== undefined && isLive(run) && "cancellable",
        kind === "failed" && run !== undefined && canResume(run) && "resumable",
        kind === "dropped_lines" && item.change_id !== null && "restorable",
        item.path !== null && "exists",
      ],
    };
  }

  override open(): unknown {
    const { item, scene } = this;
    if (item.canvas) return scene.diffs.showPrompt(item);
    if (item.conflicts.length > 0) return scene.diffs.showClashes(item);
    if (item.path !== null && item.change_id !== null)
      return scene.diffs.showChange({ root: item.root, path: item.path }, item.change_id);
    if (item.schedule_id !== null)
      return vscode.commands.executeCommand("sidebench.schedules.focus");
    return item.run_id !== null && scene.transcripts.show(item.run_id);
  }
}

export function attentionRows(scene: Scene): Row[] {
  const rows = (scene.board.attention.value ?? []).map((item) => new ItemRow(scene, item));
  const listed = rows.filter(({ item }) => item.state === "open" || item.state === "acknowledged");
  const hidden = rows.filter((row) => !listed.includes(row));
  if (hidden.length === 0) return listed;
  const look = { id: "hidden", label: "Put aside", description: [String(hidden.length)] };
  return [...listed, new GroupRow({ ...look, icon: "archive" }, () => hidden)];
}
