//! Keeps attention items true: an item goes when its lines are back, and returns when an undo takes them out again.

use std::collections::{BTreeSet, HashMap, HashSet};

use sidebench_error::Result;
use sidebench_store::{AttentionCause, AttentionKind, Change, ChangeId, ChangeKind, Db, Loss, WorkspaceId};
use sidebench_text::{Clash, dropped_lines};

use crate::history::version_of;

/// `touched` has each path with changes above the id `swept`, and, if the last of them is an undo, the newest
/// change that it took back.
pub(crate) fn update_items(
    db: &Db,
    workspace: WorkspaceId,
    swept: ChangeId,
    touched: &HashMap<String, Option<ChangeId>>,
) -> Result<()> {
    let any_undone = touched.values().any(Option::is_some);
    let mut items = BTreeSet::new();
    for loss in db.losses(workspace)?.into_iter().filter(|loss| loss.is_open || any_undone) {
        let (path, _) = db.whereabouts_since(workspace, &loss.path, loss.change_id)?;
        let Some(change) = db.change(loss.change_id)? else { continue };
        let Some(undone) = change.exported_to.iter().chain([&path]).find_map(|path| touched.get(path)) else {
            continue;
        };
        // Undoing the lines' own author loses nothing.
        let may_be_open = loss.is_open || undone.is_some_and(|newest| newest >= loss.change_id);
        let is_open = may_be_open && !is_back(db, workspace, &loss, &change, &path)?;
        if is_open != loss.is_open {
            db.set_loss_open(loss.change_id, is_open)?;
        }
        if is_open != loss.is_open || is_open && loss.change_id > swept {
            items.insert(loss.item_id);
        }
    }
    for item in db.attention_items(Some(workspace))? {
        let is_touched = item.cause.path.as_ref().is_some_and(|path| touched.contains_key(path));
        let is_over = match item.cause.kind {
            AttentionKind::Conflict if is_touched => is_decided(db, workspace, &item.cause)?,
            AttentionKind::Joined if is_touched => {
                super::collisions::is_reworked(db, workspace, &item.cause)?
            }
            _ => false,
        };
        if is_over {
            db.withdraw_item(&item.id)?;
        }
    }
    for id in &items {
        db.refresh_item(id)?;
    }
    Ok(())
}

fn is_back(db: &Db, workspace: WorkspaceId, loss: &Loss, change: &Change, path: &str) -> Result<bool> {
    let Some(file) = db.known_file(workspace, path)? else { return Ok(change.kind != ChangeKind::Deleted) };
    let Some(base) = loss.base else { return Ok(Some(file.state.version) == version_of(change.before)) };
    let texts = (db.text(base)?, db.text_in_state(change.before)?, db.text(file.state.version)?);
    let (Some(base), Some(before), Some(now)) = texts else { return Ok(false) };
    // Lines that the change moved to another file are not lost.
    let mut moved_in = None;
    if let Some(path) = &change.exported_to {
        let invocation_id = change.credit.author.invocation_id.as_ref();
        let is_its_own = |other: &Change| other.credit.author.invocation_id.as_ref() == invocation_id;
        moved_in =
            db.last_change_under(workspace, &db.names_since(workspace, path, change.id)?, is_its_own)?;
    }
    let other = db.text_in_state(moved_in.and_then(|moved_in| moved_in.after))?.unwrap_or_default();
    let moved: HashSet<&str> = other.lines().collect();
    Ok(dropped_lines(&base, &before, &now)
        .iter()
        .all(|line| moved.contains(line.trim_end_matches(['\r', '\n']))))
}

/// Whether someone has since decided the lines of a conflict.
fn is_decided(db: &Db, workspace: WorkspaceId, cause: &AttentionCause) -> Result<bool> {
    let Some(change) = cause.change_id.map(|id| db.change(id)).transpose()?.flatten() else {
        return Ok(false);
    };
    let Some(file) = db.known_file(workspace, &db.whereabouts(workspace, &change)?.0)? else {
        return Ok(change.kind != ChangeKind::Deleted);
    };
    let Some(now) = db.text(file.state.version)? else { return Ok(false) };
    let holds = |lines: &str| now.starts_with(lines) || now.contains(&format!("\n{lines}"));
    Ok(cause
        .conflicts
        .iter()
        .all(|Clash { kept, dropped, .. }| if kept.is_empty() { holds(dropped) } else { !holds(kept) }))
}
