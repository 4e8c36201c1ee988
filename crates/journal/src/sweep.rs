//! Goes over the changes that are new, for what one change alone does not show.

use std::collections::HashMap;

use sidebench_error::Result;
use sidebench_store::{Cause, ChangeFilter};
use sidebench_workspace::Workspace;

use crate::{alarms, moved_lines};

/// How many ids one step of a sweep covers, which bounds its memory.
const PAGE: i64 = 512;
/// How many ids may be gone over again by the next sweep.
const LEFT_UNMARKED: i64 = 16;

/// The caller has caught up, if it needs to.
pub fn sweep(workspace: &Workspace) -> Result<()> {
    let (store, id) = (workspace.store(), workspace.id());
    let _alone = workspace.judging();
    let (judged, newest) = store.read(|db| Ok((db.judged_through(id)?, db.newest_change_id()?)))?;
    let mut touched = HashMap::new();
    let mut any_found = false;
    for after in (judged..newest).step_by(PAGE as usize) {
        let filter = ChangeFilter {
            after: Some(after),
            before: Some(newest.min(after + PAGE) + 1),
            ..ChangeFilter::default()
        };
        let mut changes = store.read(|db| db.changes(id, &filter, u32::MAX))?;
        changes.reverse();
        alarms::judge(workspace, &changes)?;
        moved_lines::find(workspace, &changes)?;
        for change in changes {
            any_found |= change.credit.cause.is_found() || change.credit.author.run_id.is_some();
            // An undo of a whole file names no lines, and so may have taken back anything before it.
            let newest = change.reverts.iter().flatten().map(|atom| atom.0).max().unwrap_or(change.id);
            touched.insert(change.path, (change.credit.cause == Cause::Undo).then_some(newest));
        }
    }
    // Ids are shared with other workspaces, and a person's saves are judged at a glance. Neither is worth a write each.
    let has_items =
        || store.read(|db| Ok(!db.losses(id)?.is_empty() || !db.attention_items(Some(id))?.is_empty()));
    if newest - judged < LEFT_UNMARKED && !any_found && (touched.is_empty() || !has_items()?) {
        return Ok(());
    }
    store.write(|db| {
        alarms::settle(db, id, judged, &touched)?;
        db.advance_judged_through(id, judged, newest)
    })
}
