// Starts an undo, a redo or a restore, and offers to reverse it once it is done.
import {
  hasCode,
  type Change,
  type ChangeGroup,
  type UndoReport,
  type WorkspaceClient,
} from "@sidebench/client";
import { authorLabel } from "@sidebench/client/display/authors";
import { isGit } from "@sidebench/client/display/head-moves";
import { causeOf, reversalVerb, summary } from "@sidebench/client/display/undo";
import { count } from "@sidebench/client/display/words";
import { baseName } from "../../shared/lib/paths";
import { showDialog } from "../../shared/ui/Dialogs";
import { toast, toastWithAction } from "../../shared/ui/Toasts";
import type { Workspace } from "../../shared/workspace/workspace";
import { reversalPlan, sendPlan, type Plan } from "./plan";
import { UndoDialog } from "./UndoDialog";

const NOT_AN_EDIT = "Git brought this from a commit, so it is nobody's edit. Use git to go back.";

/** Shows what the plan would do, and carries it out if the user agrees. */
export function showUndoPreview(plan: Plan): void {
  showDialog((close) => (
    <UndoDialog
      plan={plan}
      onCancel={close}
      onDone={(api, report) => {
        close();
        offerReversal(api, plan, report);
      }}
    />
  ));
}

/**
 * Carries out a plan whose patch is already on screen. The preview opens only if there is something
 * to ask.
 */
export async function performOrPreview(api: WorkspaceClient, plan: Plan): Promise<void> {
  const { complete } = await sendPlan(api, plan, { dry_run: true });
  if (!complete) return showUndoPreview(plan);
  try {
    const report = await sendPlan(api, plan, { dry_run: false });
    // Someone may have changed the work since the dry run.
    if (report.held_back) showUndoPreview(plan);
    else offerReversal(api, plan, report);
  } catch (error) {
    if (!hasCode(error, "run_active")) throw error;
    showUndoPreview(plan);
  }
}

function offerReversal(api: WorkspaceClient, { verb }: Plan, report: UndoReport): void {
  if (report.undo_id === null) return toast(summary(verb, report));
  const back = reversalPlan(verb, report.undo_id);
  toastWithAction(summary(verb, report), {
    label: back.verb,
    run: () => performOrPreview(api, back),
  });
}

export function undoChange(change: Change): void {
  const { id, author, path, cause, undo_id } = change;
  if (isGit(author)) return toast(NOT_AN_EDIT);
  if (cause === "undo" && undo_id !== null) {
    const verb = reversalVerb(change);
    const title = `${verb === "Redo" ? "Redo what was undone" : "Undo the redo"} in ${baseName(path)}`;
    return showUndoPreview({ verb, title, selection: { undo_id, paths: [path] } });
  }
  if (cause === "repair" && undo_id !== null) {
    return showUndoPreview(reversalPlan("Repair", undo_id));
  }
  const whose = author.kind === "person" ? "your change" : `the change by ${authorLabel(author)}`;
  const title = `Undo ${whose} to ${baseName(path)}`;
  showUndoPreview({ verb: "Undo", title, selection: { change_ids: [id] } });
}

/**
 * Previews a restore. An attention item's change stands for all the files that its command changed.
 */
export function restoreLines(changeId: number, paths: string[]): void {
  const where = paths.length === 1 && paths[0] ? baseName(paths[0]) : "these files";
  const title = `Restore the lines of others that were dropped from ${where}`;
  const whenNothing = "This change dropped no line of anyone else's that is still missing.";
  showUndoPreview({ verb: "Restore", title, whenNothing, changeId });
}

/** The plan for a `destroyed` item, whose change stands for all its files. */
export function restoreFilesPlan(changeId: number): Plan {
  return { verb: "Restore", title: "Restore the files that the run destroyed", changeId };
}

function verbOf(group: ChangeGroup) {
  const cause = causeOf(group);
  if (cause === "redo") return "Redo";
  if (cause === "restore") return "Restore";
  return cause === "repair" ? "Repair" : "Undo";
}

export async function undoGroup({ api }: Workspace, group: ChangeGroup): Promise<void> {
  if (group.head_move) return toast(NOT_AN_EDIT);
  if (group.undo_id !== null) {
    return showUndoPreview(reversalPlan(verbOf(group), group.undo_id));
  }
  const change_ids: number[] = [];
  let before: number | undefined;
  do {
    const page = await api.call("journal::log", { group_id: group.id, before, limit: 500 });
    change_ids.push(...page.changes.map(({ id }) => id));
    before = page.next ?? undefined;
  } while (before !== undefined);
  const who = group.author.kind === "person" ? "you" : authorLabel(group.author);
  const title = `Undo ${count(change_ids.length, "change")} by ${who}`;
  showUndoPreview({ verb: "Undo", title, selection: { change_ids } });
}

export async function redoLast(workspace: Workspace): Promise<void> {
  const { groups } = await workspace.api.call("journal::timeline", { limit: 100 });
  const last = groups.find(({ cause }) => cause === "undo");
  if (last && !last.is_redo) await undoGroup(workspace, last);
  else toast("There is no recent undo to redo. Older ones can be redone from the timeline.");
}
