//! Turns what each file should become into steps in a safe order, takes them, and reports.

mod authors;
mod file_plan;
mod order;
mod outcome;

use std::collections::{HashMap, HashSet};

use sidebench_error::Result;
use sidebench_store::{Cause, Step, Time, UndoId};
use sidebench_workspace::Workspace;
use sidebench_workspace::files::{Batch, PathState};

pub(crate) use self::file_plan::FilePlan;
pub(crate) use self::order::order;
pub use self::outcome::{KeptReason, Outcome, Undone, UndoneFile};

/// How plans are carried out.
pub(crate) struct Writing {
    pub(crate) id: UndoId,
    /// `None` for a dry run.
    pub(crate) cause: Option<Cause>,
    /// Folders that end up empty are removed if they were made since.
    pub(crate) made_since: Option<Time>,
}

pub(crate) fn carry_out(
    workspace: &Workspace,
    batch: &Batch,
    mut plans: Vec<FilePlan>,
    &Writing { ref id, cause, made_since }: &Writing,
) -> Result<Undone> {
    let mut warnings = Vec::new();
    let steps = order(batch, &mut plans);
    let mut undo_id = None;
    if let Some(cause) = cause.filter(|_| !steps.is_empty()) {
        // A file that goes back to a folder which is gone was moved with its folder, however old that is.
        let folder_is_gone = |to: &String| {
            to.rsplit_once('/').is_some_and(|(folder, _)| matches!(batch.peek(folder), PathState::Nothing))
        };
        let made_since: Vec<_> = plans
            .iter()
            .map(|plan| {
                if plan.destination.as_ref().is_some_and(folder_is_gone) { Some(Time(0)) } else { made_since }
            })
            .collect();
        let skipped = batch.carry_out(id, cause, &steps)?;
        undo_id = (skipped.len() < steps.len()).then(|| id.clone());
        // In reverse, so that the first of a file's steps stands for it.
        let skipped: HashMap<&str, _> = skipped.iter().rev().map(|it| (it.step.path.as_str(), it)).collect();
        for (plan, made_since) in plans.iter_mut().zip(made_since) {
            let there = plan.destination.as_ref().and_then(|to| skipped.get(to.as_str()));
            if let Some(skipped) = there.or(skipped.get(plan.path.as_str())) {
                plan.destination.take_if(|_| skipped.step.from.is_some());
                plan.give_up(if skipped.is_changed {
                    KeptReason::ChangedSince
                } else {
                    KeptReason::NotWritable
                });
            } else if let Some(time) = made_since
                .filter(|_| plan.now.is_some() && (plan.target.is_none() || plan.destination.is_some()))
            {
                batch.remove_new_folders(&plan.path, time);
            }
        }
        let taken: Vec<&Step> =
            steps.iter().filter(|step| !skipped.contains_key(step.path.as_str())).collect();
        if let Err(error) = authors::carry_over(workspace, &taken) {
            warnings.push(format!("Some lines may have lost their authors: {error}"));
        }
        if let Err(error) = unstage(workspace, &mut plans) {
            warnings.push(format!("What was taken back may still be staged: {error}"));
        }
    }
    let files: Vec<_> = plans.into_iter().map(FilePlan::report).collect();
    Ok(Undone {
        root: workspace.root().into(),
        undo_id,
        complete: files.iter().all(|file| file.outcome == Outcome::Reverted),
        files,
        workspace_files: vec![],
        held_back: false,
        warnings,
    })
}

/// Takes the undone work out of git's index, or the next commit would have it.
fn unstage(workspace: &Workspace, plans: &mut [FilePlan]) -> Result<()> {
    let mut undone = HashMap::new();
    for plan in plans
        .iter()
        .filter(|plan| plan.changes_the_file() && !plan.stageable.is_empty() && !plan.is_unwatched)
    {
        let mut versions = plan.stageable.clone();
        versions.push(plan.now.map(|state| state.version));
        if let Some(destination) = &plan.destination {
            undone.insert(destination.clone(), [&versions[..], &[None]].concat());
        }
        undone.insert(plan.path.clone(), versions);
    }
    let unstaged: HashSet<String> = workspace.git().unstage_versions(&undone)?.into_iter().collect();
    for plan in plans {
        plan.unstaged = unstaged.contains(&plan.path);
    }
    Ok(())
}
