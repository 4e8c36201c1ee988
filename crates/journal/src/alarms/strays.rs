//! The item for a run that has a worktree, and wrote into the workspace itself.

use std::collections::{BTreeSet, HashMap};

use sidebench_error::Result;
use sidebench_store::{AttentionCause, AttentionKind, Cause, Change, ChangeId, PATHS_LISTED, RunId, Version};
use sidebench_text::HunkState;
use sidebench_workspace::Workspace;

use crate::diff::net_file;
use crate::selection::{Scope, Selection};

/// The runs that made any of these changes from outside their worktrees.
pub(crate) fn runs_among(workspace: &Workspace, changes: &[Change]) -> Result<Vec<RunId>> {
    let own = changes.iter().filter(|change| change.credit.cause != Cause::Apply);
    let mut strayed = Vec::new();
    for id in BTreeSet::from_iter(own.filter_map(|change| change.credit.author.run_id.as_ref())) {
        let run = workspace.store().read(|db| db.run(id))?;
        if run.is_some_and(|run| run.worktree.is_some() && run.workspace == workspace.id()) {
            strayed.push(id.clone());
        }
    }
    Ok(strayed)
}

/// Raises the items of `strayed`. Others go when their changes are undone, and return with a redo.
pub(crate) fn update_items(
    workspace: &Workspace,
    strayed: &BTreeSet<RunId>,
    touched: &HashMap<String, Option<ChangeId>>,
) -> Result<()> {
    let mut runs = strayed.clone();
    for item in
        workspace.store().read(|db| db.attention_items_ever(workspace.id(), AttentionKind::LeftWorktree))?
    {
        if item.cause.paths.iter().any(|path| touched.contains_key(path)) {
            runs.extend(item.cause.run_id);
        }
    }
    for run_id in &runs {
        let id = Version::of(format!("left {run_id}").as_bytes()).to_string()[..16].to_owned();
        let cause = cause_for(workspace, run_id)?;
        workspace.store().write(|db| {
            let Some(cause) = &cause else { return db.withdraw_item(&id) };
            db.raise_with_id(workspace.id(), &id, cause)?;
            if strayed.contains(run_id) { db.reopen_if_resolved(&id) } else { Ok(()) }
        })?;
    }
    Ok(())
}

/// `None` if nothing that the run wrote here is left.
fn cause_for(workspace: &Workspace, run_id: &RunId) -> Result<Option<AttentionCause>> {
    let settings = workspace.settings();
    let mut left = Vec::new();
    for file in (Selection { run_id: Some(run_id), scope: Scope::Strayed, ..Selection::default() })
        .files(workspace)?
    {
        let hunks = net_file(workspace, &file, &settings, false)?.map(|net| net.hunks).unwrap_or_default();
        if hunks.iter().any(|hunk| hunk.state != HunkState::Undone && !hunk.is_wiped) {
            left.push(file);
        }
    }
    let Some(first) = left.iter().flat_map(|file| &file.own).min_by_key(|change| change.id) else {
        return Ok(None);
    };
    let what = if let [only] = &left[..] { only.path.clone() } else { format!("{} files", left.len()) };
    let title =
        format!("{} left its worktree, and changed {what} in the workspace itself", first.credit.author.name);
    Ok(Some(AttentionCause {
        path: Some(left[0].path.clone()),
        paths: left.iter().take(PATHS_LISTED).map(|file| file.path.clone()).collect(),
        change_id: Some(first.id),
        ..AttentionCause::new(AttentionKind::LeftWorktree, title, Some(run_id.clone()))
    }))
}
