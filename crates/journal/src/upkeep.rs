//! Stores weaves ahead of need: before a reader would have many changes to weave in, and before those are dropped.

use std::collections::{BTreeSet, HashSet};

use sidebench_error::Result;
use sidebench_store::{ChangeId, Dropping, Store};

use crate::weaving::{CHANGES_BETWEEN_SAVES, FileJournal};

/// Looks at the files with changes above the id `after`, and gives the id to go on from.
pub fn store_weaves(store: &Store, after: ChangeId) -> Result<ChangeId> {
    let newest = store.read(|db| db.newest_change_id())?;
    for (workspace, path, last) in store.read(|db| db.changed_names(after.next()..newest.next()))? {
        if store.read(|db| db.has_unwoven_changes(workspace, &path, CHANGES_BETWEEN_SAVES))? {
            let names = store.read(|db| db.names_since(workspace, &path, last))?;
            // A file that has been moved is stored under its new name, when it has changed enough there.
            if names[0].path == path {
                FileJournal { store, workspace, names: &names }.with_weave(|_| Ok(()))?;
            }
        }
    }
    Ok(newest)
}

/// Lets lines keep their authors when their changes are dropped, and erases the text that only those changes had.
pub fn preserve_authors(store: &Store, Dropping { first_kept, only }: Dropping) -> Result<()> {
    let files = match only {
        Some((workspace, path)) => vec![(workspace, path.to_owned(), first_kept.minus(1))],
        None => store.read(|db| db.changed_names(ChangeId::ZERO..first_kept))?,
    };
    let mut done = HashSet::new();
    for (workspace, path, last) in files {
        let names = store.read(|db| db.names_since(workspace, &path, last))?;
        if !done.insert((workspace, names[0].path.clone(), names[0].ids.end)) {
            continue;
        }
        let Some(mut woven) = FileJournal { store, workspace, names: &names }.take()? else { continue };
        woven.weave.prune(first_kept.0);
        woven.first = woven.first.max(first_kept);
        let in_use: BTreeSet<ChangeId> = woven.weave.all_authors().map(ChangeId).collect();
        woven.authors.retain(|id, _| *id >= first_kept || in_use.contains(id));
        let is_there = store.read(|db| db.known_file(workspace, &names[0].path))?.is_some()
            && names[0].ids.end == ChangeId::MAX;
        if woven.through >= first_kept || is_there && !in_use.is_empty() {
            store.save_weave(workspace, &names, &mut woven)?;
        } else {
            store.write(|db| db.drop_weave(workspace, &names))?;
        }
    }
    Ok(())
}
