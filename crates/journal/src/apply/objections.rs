//! Turns plans that would merge into conflicts, where git knows a reason not to go ahead.

use std::collections::BTreeSet;

use sidebench_error::Result;
use sidebench_store::ChangeId;
use sidebench_workspace::Workspace;

use super::merging::{self, Conflict};
use super::planner::ApplyPlan;
use super::{ConflictReason, Copies, resets};
use crate::history::may_be_by_git;

pub(super) fn raise(copies: Copies, plans: &mut [ApplyPlan], conflicts: &BTreeSet<String>) -> Result<()> {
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

/// Whether git has a conflict open in the file, or wrote markers into it that are still there.
fn is_unresolved(
    worktree: &Workspace,
    ApplyPlan { file, .. }: &ApplyPlan,
    conflicts: &BTreeSet<String>,
) -> Result<bool> {
    if conflicts.contains(&file.path) {
        return Ok(true);
    }
    let markers = |state| -> Result<usize> {
        let text = merging::text(worktree, &file.path, state)?.unwrap_or_default();
        Ok(text.lines().filter(|line| line.starts_with("<<<<<<< ") || line.starts_with(">>>>>>> ")).count())
    };
    if markers(file.now)? <= markers(file.base)? {
        return Ok(false);
    }
    // Markers that someone else wrote first are text like any other, as in a test's fixture.
    for change in worktree.store().read(|db| db.file_history(worktree.id(), &file.path, ChangeId::MAX))? {
        if markers(change.after)? > markers(change.before)? {
            return Ok(may_be_by_git(&change));
        }
    }
    Ok(true)
}
