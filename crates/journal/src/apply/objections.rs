//! Turns plans that would merge into conflicts, where git knows a reason not to go ahead.

use sidebench_error::Result;
use sidebench_workspace::Workspace;
use sidebench_workspace::git::GitConflicts;

use super::merging::{self, Conflict};
use super::planner::ApplyPlan;
use super::{ConflictReason, Copies, resets};

/// `conflicts` is `None` if git cannot be asked. Any file may have markers then.
pub(super) fn raise(copies: Copies, plans: &mut [ApplyPlan], conflicts: Option<&GitConflicts>) -> Result<()> {
    let merged: Vec<&str> =
        plans.iter().filter(|plan| is_merged(plan)).map(|plan| plan.source.as_str()).collect();
    let unmergeable = copies.main.git().unmergeable_paths(&merged);
    let mut resets = resets::find(copies, plans)?;
    for plan in plans.iter_mut().filter(|plan| plan.is_pending()) {
        if is_unresolved(copies.worktree, plan, conflicts)? {
            plan.target = Err(ConflictReason::Unresolved.into());
        } else if let Some(base) = resets.remove(&plan.file.path) {
            plan.target = Err(Conflict { base, ..ConflictReason::ResetByRun.into() });
        } else if is_merged(plan) && unmergeable.contains(&plan.source) {
            plan.target = Err(ConflictReason::MergeAttribute.into());
        }
    }
    Ok(())
}

fn is_merged(plan: &ApplyPlan) -> bool {
    plan.target.as_ref().map_or_else(|conflict| conflict.joined.is_some(), |target| target.merged.is_some())
}

fn is_unresolved(
    worktree: &Workspace,
    ApplyPlan { file, .. }: &ApplyPlan,
    conflicts: Option<&GitConflicts>,
) -> Result<bool> {
    if conflicts.is_some_and(|it| it.open.contains(&file.path)) {
        return Ok(true);
    }
    // Markers that git did not write are text like any other, as in a test's fixture.
    if conflicts.is_some_and(|it| !it.marked_as_resolved.contains(&file.path)) {
        return Ok(false);
    }
    let markers = |state| -> Result<usize> {
        let text = merging::text(worktree, &file.path, state)?.unwrap_or_default();
        Ok(text.lines().filter(|line| line.starts_with("<<<<<<< ") || line.starts_with(">>>>>>> ")).count())
    };
    Ok(markers(file.now)? > markers(file.base)?)
}
