//! Takes changes back: all that was asked for, or nothing until the caller has chosen.

mod applied;
mod elsewhere;
mod planner;
mod request;

use std::collections::HashSet;
use std::time::Duration;

use sidebench_error::{Code, Error, Result};
use sidebench_store::{AttentionCause, AttentionKind, Cause, ChangeId, random_hex};
use sidebench_workspace::Workspace;
use sidebench_workspace::files::Batch;

use self::planner::Planner;
pub use self::request::UndoRequest;
use crate::plan::{FilePlan, Undone, Writing, carry_out};
use crate::selection::{Touched, run_in};
use crate::sweep::find_moved_lines;

/// A folder is made a little before the first file in it is recorded.
const RECORDING_LAG: Duration = Duration::from_secs(1);

/// The caller ends the run first, if `cancel` is set. `main` is the workspace that `workspace` is a worktree of.
pub fn undo(workspace: &Workspace, main: Option<&Workspace>, request: &UndoRequest) -> Result<Undone> {
    let store = workspace.store();
    let run = request.run_id.as_ref().map(|id| store.read(|db| run_in(db, workspace, id))).transpose()?;
    if let Some(run) = run.as_ref().filter(|run| run.ended_at.is_none() && !request.dry_run) {
        let hint = "Wait for it to end, or set cancel to end it first.";
        return Err(Error::new(Code::RunActive, format!("the run {:?} has not ended", run.title), hint));
    }
    find_moved_lines(workspace);
    // The locks are taken in the same order as in an apply.
    let main =
        main.map(|main| Ok::<_, Error>((main, main.files().begin_batch(request.dry_run)?))).transpose()?;
    let batch = workspace.files().begin_batch(request.dry_run)?;
    let files = request.selection().files(workspace)?;
    let plans = plan_files(workspace, &batch, request, &files)?;
    let main_plans = match &main {
        Some((main, batch)) => applied::plans(workspace, main, batch, request, &plans)?,
        None => vec![],
    };

    let is_whole = !plans.iter().chain(&main_plans).any(FilePlan::is_overruled);
    let held_back = !is_whole && !request.partial && !request.force;
    let first_change = files.iter().flat_map(|file| &file.own).map(|change| change.at).min();
    let writing = Writing {
        id: random_hex::<8>()?.into(),
        cause: (!request.dry_run && !held_back).then_some(Cause::Undo),
        made_since: run.map(|run| run.created_at).or(first_change.map(|at| at.minus(RECORDING_LAG))),
    };
    let mut undone = carry_out(workspace, &batch, plans, &writing)?;
    if let Some((main, batch)) = main.filter(|_| !main_plans.is_empty()) {
        let there = carry_out(main, &batch, main_plans, &writing)?;
        undone.complete &= there.complete;
        undone.warnings.extend(there.warnings);
        undone.workspace_files = there.files;
    }
    undone.held_back = held_back;
    if writing.cause.is_some() && request.hunk_ids.is_none() {
        let taken_back: HashSet<_> =
            files.iter().flat_map(|file| &file.own).map(|change| Some(change.id)).collect();
        let is_moot = |cause: &AttentionCause| {
            cause.kind == AttentionKind::Conflict && taken_back.contains(&cause.change_id)
        };
        if store.read(|db| db.attention_items(Some(workspace.id())))?.iter().any(|item| is_moot(&item.cause))
        {
            store.write(|db| db.withdraw(workspace.id(), is_moot))?;
        }
    }
    Ok(undone)
}

pub(crate) fn plan_files(
    workspace: &Workspace,
    batch: &Batch,
    request: &UndoRequest,
    files: &[Touched],
) -> Result<Vec<FilePlan>> {
    let mut unmet: HashSet<String> = request.hunk_ids.iter().flatten().cloned().collect();
    let mut plans = Vec::new();
    for file in files {
        let path = file.path.clone();
        // Reading the file under the lock records a write that the watcher has not, such as one to an ignored file.
        let mut plan = if file.displaced || batch.is_vacated(&path, |_| true) {
            FilePlan::displaced(path)
        } else {
            FilePlan::new(batch.preserve(&path)?, path)
        };
        plan.first_change = file.own.first().map_or(ChangeId::ZERO, |change| change.id);
        plan.stageable = file.own.iter().map(|change| change.version).collect();
        file.journal(workspace).with_weave_for(&file.own, |woven| {
            Planner { workspace, request, file, woven, plan: &mut plan, unmet: &mut unmet }.plan()
        })?;
        plans.extend(plan.is_concerned().then_some(plan));
    }
    match unmet.iter().min() {
        Some(id) => Err(Error::new(
            Code::NotFound,
            format!("these changes have no hunk {id}"),
            "journal::diff gives the ids.",
        )),
        None => Ok(plans),
    }
}
