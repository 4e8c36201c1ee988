//! Finds what a run destroyed that exists nowhere else: files that it neither made nor read and git does not have, and
//! secrets that it replaced.

use std::collections::{BTreeSet, HashMap, HashSet};

use sidebench_error::Result;
use sidebench_store::{
    Cause, Change, ChangeId, ChangeKind, Db, Omitted, RunId, Version, WorkspaceId, destroyed_item_id,
};
use sidebench_workspace::{SMALL_FILE_BYTES, Workspace, database_names, is_secret};

use crate::earlier::Earlier;
use crate::history::version_of;

/// A larger file is not read to ask git about it, and so counts as one that git does not have.
const MOST_HASHED_BYTES: usize = 128 << 20;

/// Stores which of these changes destroyed something. [`update_items`] raises the items.
pub(crate) fn note(workspace: &Workspace, changes: &[Change]) -> Result<()> {
    let store = workspace.store();
    let mut found = Vec::new();
    // For each path, the change before which it held what the run found there.
    let mut originals = HashMap::new();
    let copies = Copies::among(changes);
    for change in changes.iter().filter(is_suspect) {
        let first = store.read(|db| first_of_streak(db, workspace.id(), change))?;
        if first.kind != ChangeKind::Created && !copies.has(change) && is_a_loss(workspace, change, &first)? {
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
            if db.change(change.id)?.is_some_and(is_unrevised) {
                // Where it may have been any of several runs, the burst stands for the invocation.
                let burst = || change.group_id.to_string().into();
                let invocation_id = change.credit.author.invocation_id.clone().unwrap_or_else(burst);
                db.add_destruction(change.id, &destroyed_item_id(&invocation_id))?;
            }
        }
        Ok(())
    })
}

/// The files that some changes created. A deleted file that is among them has only moved to where it is recorded.
struct Copies<'a> {
    versions: HashSet<Version>,
    names: HashSet<&'a str>,
}

impl<'a> Copies<'a> {
    fn among(changes: &'a [Change]) -> Self {
        let created =
            || changes.iter().filter(|change| change.kind == ChangeKind::Created && !change.is_unwatched);
        Self {
            versions: created().filter_map(|change| change.version).collect(),
            names: created()
                .filter(|it| it.summary.omitted.is_some())
                .map(|change| file_name(&change.path))
                .collect(),
        }
    }

    fn has(&self, change: &Change) -> bool {
        // A large ignored file's version does not come from its bytes.
        let is_large = change.kept.as_ref().is_some_and(|kept| kept.size > SMALL_FILE_BYTES);
        let is_among = change.before.is_some_and(|it| self.versions.contains(&it.version))
            || is_large && self.names.contains(file_name(&change.path));
        change.is_unwatched && change.kind == ChangeKind::Deleted && !is_secret(&change.path) && is_among
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn is_a_loss(workspace: &Workspace, change: &Change, first: &Change) -> Result<bool> {
    let files = workspace.files();
    if is_secret(&change.path) {
        return Ok(!change.kept.as_ref().is_some_and(|kept| files.starts_with_kept(&change.path, kept)));
    }
    // SQLite removes its log once that is in the database, and an editor its backup once the file is saved.
    let [database, ..] = database_names(&change.path);
    let is_spent_log = database != change.path && files.is_database(&database, None);
    let is_spent_backup =
        first.from.as_ref().is_some_and(|name| *name != change.path && files.size_and_time(name).is_some());
    let mut was_read = false;
    for run_id in run_ids(change) {
        was_read |= workspace.store().read(|db| db.has_read(&run_id, &change.path))?;
    }
    Ok(!is_spent_log && !is_spent_backup && !was_read)
}

/// The run that made a change, or those that may have.
fn run_ids(change: &Change) -> Vec<RunId> {
    let author = &change.credit.author;
    author
        .run_id
        .iter()
        .chain(author.candidates.iter().flat_map(|candidate| &candidate.run_id))
        .cloned()
        .collect()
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
    is_destructive && !is_deliberate && !run_ids(change).is_empty()
}

/// The oldest of the run's changes that lead up to this one with nobody else's in between.
fn first_of_streak(db: &Db, workspace: WorkspaceId, change: &Change) -> Result<Change> {
    let names = db.file_names(workspace, &change.path, change.id.next())?;
    let is_others = |other: &Change| !run_ids(other).iter().any(|id| run_ids(change).contains(id));
    let is_start = |other: &Change| is_others(other) || other.kind == ChangeKind::Created;
    let start = db.last_change_under(workspace, &names, is_start)?;
    let after =
        start.map_or(ChangeId::ZERO, |start| if is_others(&start) { start.id } else { start.id.minus(1) });
    let first =
        db.change_ids_under(workspace, &names, after)?.first().map(|id| db.change(*id)).transpose()?;
    Ok(first.flatten().unwrap_or_else(|| change.clone()))
}

/// What the same invocation did to the file, before and after. Taking those back gives what it found there.
pub(crate) fn own_changes(db: &Db, workspace: WorkspaceId, change: &Change) -> Result<Vec<Change>> {
    let is_own = |other: &Change| other.credit.author == change.credit.author;
    let names = db.names_since(workspace, &change.path, change.id)?;
    let is_boundary = |other: &Change| other.id < change.id && !is_own(other);
    let after =
        db.last_change_under(workspace, &names, is_boundary)?.map_or(ChangeId::ZERO, |other| other.id);
    Ok(db.changes_under(workspace, &names, after, u32::MAX)?.into_iter().rev().take_while(is_own).collect())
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
        let found_there = own_changes(db, workspace, &change)?.first().and_then(|first| first.before);
        let original =
            *originals.entry((destruction.item_id.clone(), destruction.path)).or_insert(found_there);
        let newest =
            db.changes_at(workspace, &change.path, ChangeId::ALL, 1)?.pop().and_then(|newest| newest.after);
        let is_back = if is_secret(&change.path) || change.is_unwatched {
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
