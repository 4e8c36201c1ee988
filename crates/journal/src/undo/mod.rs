//! Takes changes back: all that was asked for, or nothing until the caller has chosen.

mod applied;
mod elsewhere;
mod in_use;
mod planner;
mod request;

use std::collections::HashSet;
use std::panic::resume_unwind;
use std::thread;
use std::time::Duration;

use sidebench_error::{Code, Error, Result};
use sidebench_store::{
    AttentionCause, AttentionKind, Cause, Change, ChangeId, ChangeKind, Omitted, random_hex,
};
use sidebench_workspace::Workspace;
use sidebench_workspace::files::Batch;

pub(crate) use self::in_use::hold_back_unsafe;
use self::planner::Planner;
pub use self::request::{RunWork, UndoRequest};
use crate::plan::{FilePlan, Undone, Writing, carry_out};
use crate::selection::{Scope, Selection, Touched, run_in};
use crate::sweep::find_moved_lines;

/// A folder is made a little before the first file in it is recorded.
pub(crate) const RECORDING_LAG: Duration = Duration::from_secs(1);

const FILES_FOR_TWO_THREADS: usize = 64;

/// The caller ends the run first, if `cancel` is set. `main` is the workspace that `workspace` is a worktree of.
pub fn undo(workspace: &Workspace, main: Option<&Workspace>, request: &UndoRequest) -> Result<Undone> {
    let store = workspace.store();
    let runs: Vec<_> = store.read(|db| request.run_ids().map(|id| run_in(db, workspace, id)).collect())?;
    if let Some(run) =
        runs.iter().find(|run| run.ended_at.is_none() && !request.dry_run && !request.is_by_the_run)
    {
        let hint = "Wait for it to end, or set cancel to end it first.";
        return Err(Error::new(Code::RunActive, format!("the run {:?} has not ended", run.title), hint)
            .for_people("Wait for it to end, or cancel it."));
    }
    find_moved_lines(workspace);
    // The locks are taken in the same order as in an apply.
    let main =
        main.map(|main| Ok::<_, Error>((main, main.files().begin_batch(request.dry_run)?))).transpose()?;
    let batch = workspace.files().begin_batch(request.dry_run)?;
    // A hunk of a worktree's review may be anyone's.
    let is_in_review = request.hunk_ids.is_some()
        && request.invocation_id.is_none()
        && !request.is_by_the_run
        && workspace.origin().is_some_and(|origin| Some(&origin.run_id) == request.run_id.as_ref());
    let scope = if is_in_review { Scope::Everyone } else { Scope::Own };
    let files = Selection { scope, ..request.selection() }.files(workspace)?;
    let plans = plan_files(workspace, &batch, request, &files)?;
    let main_plans = match &main {
        Some((main, main_batch)) => applied::plans((workspace, &batch), (main, main_batch), request, &plans)?,
        None => vec![],
    };

    let is_whole = !plans.iter().chain(&main_plans).any(FilePlan::is_overruled);
    let held_back = !is_whole && !request.partial && !request.force;
    let first_change = files.iter().flat_map(|file| &file.own).map(|change| change.at).min();
    let writing = Writing {
        id: random_hex::<8>()?.into(),
        cause: (!request.dry_run && !held_back).then_some(Cause::Undo),
        made_since: runs
            .iter()
            .map(|run| run.created_at)
            .min()
            .or(first_change.map(|at| at.minus(RECORDING_LAG))),
    };
    let is_an_undo = |change: &Change| change.credit.cause == Cause::Undo && !change.is_redo;
    if writing.cause.is_some() && !files.is_empty() && files.iter().flat_map(|file| &file.own).all(is_an_undo)
    {
        store.write(|db| db.mark_as_redo(&writing.id))?;
    }
    let mut undone = carry_out(workspace, &batch, plans, &writing)?;
    if let Some((main, batch)) = main.filter(|_| !main_plans.is_empty()) {
        let there = carry_out(main, &batch, main_plans, &writing)?;
        undone.complete &= there.complete;
        undone.warnings.extend(there.warnings);
        undone.workspace_files = there.files;
    }
    undone.held_back = held_back;
    for file in files.iter().filter(|file| file.own.last().is_some_and(is_return_of_a_repository)) {
        undone.warnings.push(format!("{} stays, since Sidebench never removes a repository.", file.path));
    }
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

fn is_return_of_a_repository(change: &Change) -> bool {
    change.summary.omitted == Some(Omitted::Repository) && change.kind == ChangeKind::Created
}

pub(crate) fn plan_files(
    workspace: &Workspace,
    batch: &Batch,
    request: &UndoRequest,
    files: &[Touched],
) -> Result<Vec<FilePlan>> {
    batch.preserve_known(files.iter().map(|file| &file.path))?;
    let asked: HashSet<String> = request.hunk_ids.iter().flatten().cloned().collect();
    let plan_part = |part| plan_each(workspace, batch, request, part, asked.clone());
    let (mut plans, unmet) = if files.len() < FILES_FOR_TWO_THREADS {
        plan_part(files)?
    } else {
        let (first, second) = files.split_at(files.len() / 2);
        let (first, second) = thread::scope(|scope| {
            let other = scope.spawn(|| plan_part(second));
            (plan_part(first), other.join().unwrap_or_else(|panic| resume_unwind(panic)))
        });
        let ((mut plans, unmet), (more_plans, also_unmet)) = (first?, second?);
        plans.extend(more_plans);
        (plans, &unmet & &also_unmet)
    };
    if let Some(first) = files.iter().flat_map(|file| &file.own).min_by_key(|change| change.id) {
        let invocation_id = first.credit.author.invocation_id.as_ref();
        let began =
            invocation_id.map(|id| workspace.store().read(|db| db.invocation_start(id))).transpose()?;
        let since = began.flatten().unwrap_or(first.at.minus(RECORDING_LAG));
        hold_back_unsafe(workspace, batch, &mut plans, since, request.force)?;
    }
    match unmet.iter().min() {
        Some(id) => Err(Error::new(
            Code::NotFound,
            format!("these changes have no hunk {id}"),
            "journal::diff gives the ids.",
        )
        .for_people("Look at the diff again.")),
        None => Ok(plans),
    }
}

/// Also gives those of the hunks in `unmet` that none of the files has.
fn plan_each(
    workspace: &Workspace,
    batch: &Batch,
    request: &UndoRequest,
    files: &[Touched],
    mut unmet: HashSet<String>,
) -> Result<(Vec<FilePlan>, HashSet<String>)> {
    let settings = workspace.settings();
    let mut plans = Vec::new();
    for file in files {
        let path = file.path.clone();
        let mut plan = if file.displaced {
            FilePlan::displaced(path, file.unwatched().is_some())
        } else {
            FilePlan::look(workspace, batch, path, file.unwatched())?
        };
        plan.first_change = file.own.first().map_or(ChangeId::ZERO, |change| change.id);
        plan.stageable = file.own.iter().map(|change| change.version).collect();
        file.journal(workspace).with_weave_for(&file.own, |woven| {
            Planner { workspace, request, file, woven, plan: &mut plan, unmet: &mut unmet }.plan()
        })?;
        if plan.is_concerned() {
            plans.push(plan.shelved(batch, &settings)?);
        }
    }
    Ok((plans, unmet))
}
