// Describes an undo, redo or restore, and sends it to the daemon.
import type { UndoReport, WorkspaceClient, WorkspaceRequestOf } from "@sidebench/client";

type Request = WorkspaceRequestOf<"journal::undo">;
export type Selection = Pick<Request, "run_id" | "change_ids" | "undo_id" | "paths" | "hunk_ids">;
export type UndoFlags = Pick<Request, "partial" | "force" | "include_inferred" | "cancel">;

export type Plan = { title: string } & (
  { verb: "Undo" | "Redo"; selection: Selection } | { verb: "Restore"; changeId: number }
);

export function sendPlan(
  api: WorkspaceClient,
  plan: Plan,
  options: UndoFlags & { dry_run: boolean },
): Promise<UndoReport> {
  return plan.verb === "Restore"
    ? api.call("journal::restore", { change_id: plan.changeId, dry_run: options.dry_run })
    : api.call("journal::undo", { ...plan.selection, ...options });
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
