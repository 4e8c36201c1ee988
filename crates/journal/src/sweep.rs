//! Goes over new changes for what no single change shows: dropped lines, destroyed files, runs that left their
//! worktrees, and lines moved between files.

use std::collections::{BTreeSet, HashMap};

use sidebench_error::Result;
use sidebench_store::{Cause, ChangeFilter, ChangeId};
use sidebench_workspace::Workspace;

use crate::{alarms, moved_lines};

/// How many ids one step of a sweep covers, which bounds its memory.
const PAGE: i64 = 512;
/// A sweep that finds nothing in fewer ids than this does not store its progress.
const LEFT_UNMARKED: i64 = 16;

/// The caller has caught up, if it needs to.
pub fn sweep(workspace: &Workspace) -> Result<()> {
    let store = workspace.store();
    let id = workspace.id();
    let _alone = workspace.sweep_lock();
    let (swept, newest, revision) =
        store.read(|db| Ok((db.swept_through(id)?, db.newest_change_id()?, db.revision(id)?)))?;
    let mut touched = HashMap::new();
    let mut strayed = BTreeSet::new();
    let mut any_found = false;
    for after in (swept.0..newest.0).step_by(PAGE as usize).map(ChangeId) {
        let filter = ChangeFilter {
            after: Some(after),
            before: Some(newest.min(after.plus(PAGE)).next()),
            ..ChangeFilter::default()
        };
        let mut changes = store.read(|db| db.changes(id, &filter, u32::MAX))?;
        changes.reverse();
        alarms::note_losses(workspace, &changes)?;
        alarms::destroyed::note(workspace, &changes)?;
        moved_lines::find(workspace, &changes)?;
        strayed.extend(alarms::strays::runs_among(workspace, &changes)?);
        for change in changes {
            any_found |= change.credit.cause.is_found()
                || change.undo_id.is_some()
                || change.credit.author.run_id.is_some();
            // An undo of a whole file names no lines, and so may have taken back anything before it.
            let newest =
                change.reverts.iter().flatten().map(|atom| ChangeId(atom.0)).max().unwrap_or(change.id);
            touched.insert(change.path, (change.credit.cause == Cause::Undo).then_some(newest));
        }
    }
    // Other workspaces' ids and a person's saves are quick to go over again, so they are not worth a write each.
    let has_items = || {
        store.read(|db| {
            Ok(!db.losses(id)?.is_empty()
                || !db.destructions(id)?.is_empty()
                || !db.attention_items(Some(id))?.is_empty())
        })
    };
    if newest < swept.plus(LEFT_UNMARKED) && !any_found && (touched.is_empty() || !has_items()?) {
        return Ok(());
    }
    alarms::strays::update_items(workspace, &strayed, &touched)?;
    store.write(|db| {
        alarms::update_items(db, id, swept, &touched)?;
        alarms::destroyed::update_items(db, id, swept, &touched)?;
        // Evidence that came during this sweep leaves its change to the next.
        let revised = db.first_change_revised_since(id, revision)?;
        let through = revised.map_or(newest, |first| newest.min(first.plus(-1)));
        db.advance_swept_through(id, swept, through.max(swept))
    })
}

/// Sweeps for a caller that needs to know of lines that were moved between files, and can answer without that.
pub(crate) fn find_moved_lines(workspace: &Workspace) {
    if let Err(error) = sweep(workspace) {
        tracing::warn!("lines that were moved between files may not be known: {error}");
    }
}
