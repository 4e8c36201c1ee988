//! Keeps the listing current from the watcher.

use std::collections::BTreeMap;
use std::path::Path;

use cap_std::fs::Dir;
use parking_lot::{MappedMutexGuard, MutexGuard};
use sidebench_error::{Code, Error, Result};

use super::Git;
use super::listing::{Listing, beneath};
use crate::disk::{Visit, stat, walk};
use crate::ignore_rules::IgnoreRules;
use crate::jail::split;
use crate::watcher::FeedChanges;

impl Git {
    pub fn listing(&self) -> Result<MappedMutexGuard<'_, Listing>> {
        let mut listing =
            MutexGuard::map(self.listing.lock(), |it| it.get_or_insert_with(|| Listing::new(self)));
        // Like git, the listing goes on without a folder that it cannot read. The workspace's status names that.
        listing.refresh(self)?;
        Ok(listing)
    }

    /// Looks at every folder, for a decision that must not rest on a watcher.
    pub fn paths_on_disk(&self) -> Result<Vec<String>> {
        let mut listing = Listing::new(self);
        let failure = listing.refresh(self)?.into_iter().next();
        failure.map_or(Ok(listing.files.into_keys().collect()), |(_, error)| Err(error))
    }
}

impl Listing {
    fn new(git: &Git) -> Self {
        Self { feed: git.new_feed(), tracked: None, files: BTreeMap::new(), packed: [None, None] }
    }

    /// Gives the folders that could not be listed.
    fn refresh(&mut self, git: &Git) -> Result<Vec<(String, Error)>> {
        let (root, mut changes) = (git.jail.dir()?, git.take_changes(&mut self.feed));
        let mut rules = IgnoreRules::new(&git.jail);
        if changes.git {
            self.follow_git(git, &mut changes, &mut rules);
        }
        let mut failures = Vec::new();
        for path in changes.paths.iter().filter_map(|path| path.to_str()) {
            failures.extend(self.list(git, &root, path, &mut rules));
        }
        Ok(failures)
    }

    /// Adds to the changes what git has begun or ceased to track.
    fn follow_git(&mut self, git: &Git, changes: &mut FeedChanges, rules: &mut IgnoreRules) {
        let now = git.tracked();
        if now.as_ref().is_err_and(|error| error.code == Code::Timeout) {
            self.feed.start_over();
        }
        let before = std::mem::replace(&mut self.tracked, now.ok());
        let Some((before, now)) = before.zip(self.tracked.as_ref()) else {
            return changes.add(Path::new(""));
        };
        let differences = [(&before.paths, &now.paths), (&now.paths, &before.paths)];
        for path in differences
            .into_iter()
            .flat_map(|(one, other)| one.keys().filter(|path| !other.contains_key(*path)))
        {
            self.files.remove(path);
            self.packed = [None, None];
            // An ignored folder has no watches yet.
            let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
            changes.add(Path::new(folders.find(|folder| rules.ignores(folder, true)).unwrap_or(path)));
        }
    }

    fn list(&mut self, git: &Git, root: &Dir, path: &str, rules: &mut IgnoreRules) -> Vec<(String, Error)> {
        let is_folder = stat(root, path)
            .ok()
            .flatten()
            .filter(|it| it.is_dir() || it.is_file() || it.is_symlink())
            .map(|it| it.is_dir());
        if is_folder == Some(false) && self.files.contains_key(path) {
            return vec![];
        }
        let Self { files, tracked, packed, .. } = self;
        let was_listed = files.contains_key(path) || files.range(beneath(path)).next().is_some();
        match path {
            "" => files.clear(),
            _ => files.extract_if(beneath(path), |_, _| true).for_each(drop),
        }
        files.remove(path);
        let none = BTreeMap::new();
        let tracked = tracked.as_ref().map_or(&none, |tracked| &tracked.paths);
        let mut add = |file: &str, rules: &mut IgnoreRules| {
            let is_tracked = tracked.contains_key(file);
            files.extend((is_tracked || !rules.ignores(file, false)).then(|| (file.to_owned(), is_tracked)));
        };
        let mut failures = Vec::new();
        match is_folder {
            Some(true) => {
                failures = walk(root, path, |visit| match visit {
                    Visit::Folder(folder) => {
                        let matters =
                            !rules.ignores(folder, true) || tracked.range(beneath(folder)).next().is_some();
                        if matters {
                            git.watcher.watch(folder);
                        }
                        matters
                    }
                    Visit::File(file, _) => {
                        add(file, rules);
                        true
                    }
                })
            }
            Some(false) if !is_behind_a_link(root, path) => add(path, rules),
            _ => {}
        }
        if was_listed || is_folder == Some(true) || path.is_empty() || files.contains_key(path) {
            *packed = [None, None];
        }
        failures
    }
}

/// Git may go on tracking what was in a folder whose place a symlink has taken.
fn is_behind_a_link(root: &Dir, path: &str) -> bool {
    Path::new(split(path).0)
        .ancestors()
        .any(|folder| root.symlink_metadata(folder).is_ok_and(|it| it.is_symlink()))
}
