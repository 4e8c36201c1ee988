//! How a run's worktree differs from what has been applied of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use sidebench_error::Result;
use sidebench_store::{ChangeId, FileState, Moment, Run};
use sidebench_workspace::{WORKTREES, Workspace};

use super::applied_bases;

/// One file of the worktree.
#[derive(Debug, Clone)]
pub(super) struct Unapplied {
    pub(super) path: String,
    /// Its name at the base, if it was moved since.
    pub(super) from: Option<String>,
    pub(super) base: Option<FileState>,
    pub(super) now: Option<FileState>,
}

impl Unapplied {
    pub(super) fn first_name(&self) -> &str {
        self.from.as_ref().unwrap_or(&self.path)
    }
}

/// The files, in path order. This rests on stored states and not on changes, which retention drops. The caller has
/// caught up.
pub(super) fn unapplied(main: Option<&Workspace>, worktree: &Workspace, run: &Run) -> Result<Vec<Unapplied>> {
    let store = worktree.store();
    let id = worktree.id();
    let (mut bases, known) = store.read(|db| Ok((db.bases(id, Moment::Start)?, db.known_states(id)?)))?;
    bases.extend(applied_bases(main, worktree, run)?);

    let base_of = |path: &String| bases.get(path).copied().flatten();
    let suspects: BTreeSet<&String> = bases
        .keys()
        .chain(known.keys())
        .filter(|path| known.get(*path).map(|it| it.portable()) != base_of(path))
        .collect();
    let mut files = BTreeMap::new();
    for path in suspects {
        let base = base_of(path);
        let now = worktree.files().state_at(path)?;
        files.extend(
            (base != now).then(|| (path.clone(), Unapplied { path: path.clone(), from: None, base, now })),
        );
    }
    if was_removed(worktree, run)? {
        files.retain(|_, file| file.now.is_some());
    }
    let created: Vec<String> =
        files.values().filter(|file| file.base.is_none()).map(|file| file.path.clone()).collect();
    for path in created {
        let history = store.read(|db| db.file_history(id, &path, ChangeId::MAX))?;
        let mut earlier_names = history.iter().rev().filter_map(|change| change.from.as_ref());
        let vanished = earlier_names.find(|name| files.get(*name).is_some_and(|file| file.now.is_none()));
        let origin = vanished.and_then(|name| files.remove(name));
        files.entry(path).and_modify(|file| match origin {
            Some(origin) => (file.from, file.base) = (Some(origin.path), origin.base),
            // An ignored file has no base until an operation writes it.
            None if main
                .is_some_and(|main| main.files().state_at(&file.path).is_ok_and(|it| it.is_some())) =>
            {
                let first =
                    history.first().filter(|first| first.from.is_none() && !bases.contains_key(&file.path));
                file.base = first.and_then(|first| first.before).map(FileState::portable);
            }
            None => {}
        });
    }
    Ok(files.into_values().collect())
}

/// Whether the worktree was removed and its folder made again. The files that it lacks were then not deleted by the run.
pub(super) fn was_removed(worktree: &Workspace, run: &Run) -> Result<bool> {
    let had_repository = run.worktree.as_ref().is_some_and(|worktree| worktree.start_commit.is_some());
    let worktrees = worktree.store().home().join(WORKTREES);
    let mut folders = Path::new(worktree.root()).ancestors().take_while(|folder| *folder != worktrees);
    Ok(had_repository && !folders.any(|folder| folder.join(".git").exists()) || worktree.is_replaced()?)
}
