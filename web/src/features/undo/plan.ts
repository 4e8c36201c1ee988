// Describes an undo, redo, restore or rewind, and sends it to the daemon.
import type { UndoReport, WorkspaceClient, WorkspaceRequestOf } from "@sidebench/client";

type Request = WorkspaceRequestOf<"journal::undo">;
export type Selection = Pick<Request, "run_id" | "change_ids" | "undo_id" | "paths" | "hunk_ids">;
export type UndoFlags = Pick<Request, "partial" | "force" | "include_inferred" | "cancel">;

export type Plan = {
  title: string;
  /** What the preview says if no file is concerned. */
  whenNothing?: string;
} & (
  | { verb: "Undo" | "Redo"; selection: Selection }
  | { verb: "Restore"; changeId: number }
  | { verb: "Rewind"; beforeChangeId: number; paths?: string[] }
);

export function sendPlan(
  api: WorkspaceClient,
  plan: Plan,
  options: UndoFlags & { dry_run: boolean },
): Promise<UndoReport> {
  const { dry_run } = options;
  switch (plan.verb) {
    case "Restore":
      return api.call("journal::restore", { change_id: plan.changeId, dry_run });
    case "Rewind":
      return api.call("journal::rewind", {
        before_change_id: plan.beforeChangeId,
        paths: plan.paths,
        dry_run,
      });
    default:
      return api.call("journal::undo", { ...plan.selection, ...options });
  }
}

/** The plan that takes back what `verb` did. */
export function reversalPlan(
  verb: Plan["verb"] | "Repair",
  undo_id: NonNullable<Selection["undo_id"]>,
): Plan {
  const selection = { undo_id };
  return verb === "Undo"
    ? { verb: "Redo", title: "Redo what was undone", selection }
    : { verb: "Undo", title: `Undo the ${verb.toLowerCase()}`, selection };
}
