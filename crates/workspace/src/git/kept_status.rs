//! The last status of the workspace's own repository, and how to revise it when some files have changed.

use std::collections::BTreeSet;
use std::path::Path;

use super::entries::StatusEntry;
use super::{GitState, GitStatus};
use crate::watcher::Feed;

pub(crate) struct KeptStatus {
    pub(crate) feed: Feed,
    pub(crate) last: Option<LastStatus>,
}

pub(crate) struct LastStatus {
    /// As in [`Repository`].
    pub(crate) from_top: String,
    /// The submodules' folders. Their commits change where nothing is watched.
    pub(crate) submodules: Vec<String>,
    pub(crate) status: GitStatus,
}

impl LastStatus {
    pub(crate) fn mark_modified(&mut self, path: String) {
        let index = GitState::Unchanged;
        let worktree = GitState::Modified;
        match self.status.entries.iter_mut().find(|entry| entry.path == path) {
            Some(entry) => entry.worktree = worktree,
            None => self.status.entries.push(StatusEntry {
                path,
                index,
                worktree,
                staged: false,
                renamed_from: None,
            }),
        }
        self.status.put_in_order();
    }

    /// Whether the index has a `git add --intent-to-add`, after which a change to any file can make or break a rename.
    pub(crate) fn expects_additions(&self) -> bool {
        use GitState::{Added, Copied, Renamed};
        self.status.entries.iter().any(|entry| matches!(entry.worktree, Added | Renamed | Copied))
    }

    /// Replaces the entries of `paths` with `found`, which git listed without renames. Renames are the index's, so they
    /// stay as they were.
    pub(crate) fn revise(&mut self, paths: &[String], mut found: Vec<StatusEntry>) {
        let entries = &mut self.status.entries;
        let renames = entries.iter().filter(|entry| entry.index == GitState::Renamed);
        let origins: BTreeSet<&String> = renames.filter_map(|entry| entry.renamed_from.as_ref()).collect();
        found.retain(|entry| entry.index != GitState::Deleted || !origins.contains(&entry.path));
        for entry in found.iter_mut().filter(|entry| entry.staged) {
            if let Ok(at) = entries.binary_search_by(|old| old.path.cmp(&entry.path))
                && entries[at].renamed_from.is_some()
            {
                (entry.index, entry.renamed_from) = (entries[at].index, entries[at].renamed_from.clone());
            }
        }
        entries.retain(|entry| !paths.iter().any(|path| Path::new(&entry.path).starts_with(path)));
        entries.extend(found);
        self.status.put_in_order();
    }
}
