//! Finds what a run destroyed that exists nowhere else: files that it neither made nor read and git does not have, and
//! secrets that it replaced.

use std::collections::{BTreeSet, HashMap};

use sidebench_error::Result;
use sidebench_store::{
    AuthorKind, Cause, Change, ChangeId, ChangeKind, Db, Omitted, WorkspaceId, destroyed_item_id,
};
use sidebench_workspace::{Workspace, is_secret};

use crate::earlier::Earlier;
use crate::history::version_of;

/// A larger file is not read to ask git about it, and so counts as one that git does not have.
const MOST_HASHED_BYTES: usize = 128 << 20;

/// Stores which of these changes destroyed something. [`update_items`] raises the items.
pub(crate) fn note(workspace: &Workspace, changes: &[Change]) -> Result<()> {
    let store = workspace.store();
    let mut found = Vec::new();
    // For each deleted path, the change before which it held what the run found there.
    let mut originals = HashMap::new();
    for change in changes.iter().filter(is_suspect) {
        let first = store.read(|db| first_of_streak(db, workspace.id(), change))?;
        if first.kind == ChangeKind::Created {
            continue;
        }
        if is_secret(&change.path) {
            let is_append = change
                .kept
                .as_ref()
                .is_some_and(|kept| workspace.files().starts_with_kept(&change.path, kept));
            found.extend((!is_append).then_some(change));
        } else if !was_read(workspace, change)? {
            found.push(change);
            originals.insert(change.path.as_str(), first);
        }
    }
    let paths: Vec<&str> =
        originals.iter().filter(|(_, first)| !first.is_unwatched).map(|(path, _)| *path).collect();
    let bytes_of = |path: &str| {
        Earlier::of(workspace, &originals[path]).ok()??.into_bytes(workspace, MOST_HASHED_BYTES).ok()?
    };
    let in_git = workspace.git().holding(&paths, bytes_of);
    found.retain(|change| !in_git.contains(change.path.as_str()));
    if found.is_empty() {
        return Ok(());
    }
    store.write(|db| {
        for change in found {
            // Evidence or a move of HEAD may have accounted for the change meanwhile.
            let is_unrevised = |now: Change| now.credit == change.credit && is_suspect(&&now);
            if let Some(invocation_id) = &change.credit.author.invocation_id
                && db.change(change.id)?.is_some_and(is_unrevised)
            {
                db.add_destruction(change.id, &destroyed_item_id(invocation_id))?;
            }
        }
        Ok(())
    })
}

fn is_suspect(change: &&Change) -> bool {
    let is_destructive = match change.kind {
        ChangeKind::Deleted => change.summary.omitted != Some(Omitted::Folder),
        ChangeKind::Modified => {
            is_secret(&change.path) && change.changes_content() && change.before.is_some()
        }
        ChangeKind::Created | ChangeKind::Moved => false,
    };
    // An apply was reviewed, and what a stash or a move of HEAD takes away is in git.
    let is_deliberate =
        change.credit.cause == Cause::Apply || change.stash.is_some() || !change.git_steps.is_empty();
    is_destructive && !is_deliberate && change.credit.author.kind == AuthorKind::Run
}

/// The oldest of the run's changes that lead up to this one with nobody else's in between.
fn first_of_streak(db: &Db, workspace: WorkspaceId, change: &Change) -> Result<Change> {
    let names = db.file_names(workspace, &change.path, change.id.next())?;
    let is_others = |other: &Change| other.credit.author.run_id != change.credit.author.run_id;
    let is_start = |other: &Change| is_others(other) || other.kind == ChangeKind::Created;
    let start = db.last_change_under(workspace, &names, is_start)?;
    let after =
        start.map_or(ChangeId::ZERO, |start| if is_others(&start) { start.id } else { start.id.minus(1) });
    let first =
        db.change_ids_under(workspace, &names, after)?.first().map(|id| db.change(*id)).transpose()?;
    Ok(first.flatten().unwrap_or_else(|| change.clone()))
}

fn was_read(workspace: &Workspace, change: &Change) -> Result<bool> {
    let Some(run_id) = &change.credit.author.run_id else { return Ok(false) };
    workspace.store().read(|db| db.has_read(run_id, &change.path))
}

/// An item goes when its files are back, and returns when a redo destroys them again. The arguments are as for
/// [`super::update_items`].
pub(crate) fn update_items(
    db: &Db,
    workspace: WorkspaceId,
    swept: ChangeId,
    touched: &HashMap<String, Option<ChangeId>>,
) -> Result<()> {
    let mut changed = BTreeSet::new();
    let mut grown = BTreeSet::new();
    // A secret that was replaced twice is back when it is as it was before the first time.
    let mut originals = HashMap::new();
    for destruction in db.destructions(workspace)? {
        let Some(undone) = touched.get(&destruction.path) else { continue };
        let Some(change) = db.change(destruction.change_id)? else { continue };
        let original =
            *originals.entry((destruction.item_id.clone(), destruction.path)).or_insert(change.before);
        let newest =
            db.changes_at(workspace, &change.path, ChangeId::ALL, 1)?.pop().and_then(|newest| newest.after);
        let is_back = if is_secret(&change.path) {
            version_of(newest) == version_of(original)
        } else {
            newest.is_some()
        };
        let is_open = !is_back && (destruction.is_open || undone.is_some_and(|newest| newest > change.id));
        if is_open != destruction.is_open {
            db.set_destruction_open(change.id, is_open)?;
            changed.insert(destruction.item_id);
        } else if is_open && change.id > swept {
            grown.insert(destruction.item_id);
        }
    }
    for item_id in changed.union(&grown) {
        db.refresh_destroyed_item(item_id)?;
    }
    for item_id in &grown {
        db.reopen_if_resolved(item_id)?;
    }
    Ok(())
}
