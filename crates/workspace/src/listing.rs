//! The files that git tracks or does not ignore, kept current from the watcher.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use cap_std::fs::Dir;
use parking_lot::{MappedMutexGuard, MutexGuard};
use sidebench_error::{Code, Result};

use crate::disk::stat;
use crate::git::Tracked;
use crate::jail::split;
use crate::record::{IgnoreRules, Visit, walk};
use crate::{Feed, News, Workspace};

/// Once it is current, every folder that matters to git is watched.
pub struct Listing {
    feed: Feed,
    /// `None` outside a repository.
    tracked: Option<Tracked>,
    /// Whether each is tracked.
    files: BTreeMap<String, bool>,
}

impl Workspace {
    pub fn listing(&self) -> Result<MappedMutexGuard<'_, Listing>> {
        let mut listing =
            MutexGuard::map(self.listing.lock(), |it| it.get_or_insert_with(|| Listing::new(self)));
        listing.refresh(self)?;
        Ok(listing)
    }

    /// Looks at every folder, for a decision that must not rest on a watcher.
    pub fn paths_on_disk(&self) -> Result<Vec<String>> {
        let mut listing = Listing::new(self);
        listing.refresh(self)?;
        Ok(listing.files.into_keys().collect())
    }
}

impl Listing {
    fn new(workspace: &Workspace) -> Self {
        Self { feed: workspace.feed(), tracked: None, files: BTreeMap::new() }
    }

    /// In order. In a plain folder nothing is tracked, so `include_untracked` makes no difference there.
    pub fn paths(&self, include_untracked: bool) -> impl Iterator<Item = &str> {
        let wants_all = include_untracked || !self.is_from_git();
        self.files
            .iter()
            .filter(move |(_, is_tracked)| wants_all || **is_tracked)
            .map(|(path, _)| path.as_str())
    }

    pub fn is_from_git(&self) -> bool {
        self.tracked.is_some()
    }

    pub(crate) fn is_tracked_file(&self, path: &str) -> bool {
        self.files.get(path) == Some(&true)
    }

    pub(crate) fn submodules(&self) -> &[String] {
        self.tracked.as_ref().map_or(&[], |tracked| &tracked.submodules)
    }

    fn refresh(&mut self, workspace: &Workspace) -> Result<()> {
        let (root, mut news) = (workspace.jail.dir()?, workspace.news(&mut self.feed));
        let mut rules = IgnoreRules::new(&workspace.jail);
        if news.git {
            self.follow_git(workspace, &mut news, &mut rules);
        }
        for path in news.paths.iter().filter_map(|path| path.to_str()) {
            self.list(workspace, &root, path, &mut rules);
        }
        Ok(())
    }

    /// Adds to the news what git has begun or ceased to track.
    fn follow_git(&mut self, workspace: &Workspace, news: &mut News, rules: &mut IgnoreRules) {
        let now = workspace.tracked();
        if now.as_ref().is_err_and(|error| error.code == Code::Timeout) {
            self.feed.start_over();
        }
        let before = std::mem::replace(&mut self.tracked, now.ok());
        let Some((before, now)) = before.zip(self.tracked.as_ref()) else { return news.add(Path::new("")) };
        for path in before.paths.symmetric_difference(&now.paths) {
            self.files.remove(path);
            // An ignored folder has no watches yet.
            let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
            news.add(Path::new(folders.find(|folder| rules.ignores(folder, true)).unwrap_or(path)));
        }
    }

    fn list(&mut self, workspace: &Workspace, root: &Dir, path: &str, rules: &mut IgnoreRules) {
        let is_folder = stat(root, path)
            .ok()
            .flatten()
            .filter(|it| it.is_dir() || it.is_file() || it.is_symlink())
            .map(|it| it.is_dir());
        if is_folder == Some(false) && self.files.contains_key(path) {
            return;
        }
        let Self { files, tracked, .. } = self;
        match path {
            "" => files.clear(),
            _ => files.extract_if(beneath(path), |_, _| true).for_each(drop),
        }
        files.remove(path);
        let none = BTreeSet::new();
        let tracked = tracked.as_ref().map_or(&none, |tracked| &tracked.paths);
        let mut add = |file: &str, rules: &mut IgnoreRules| {
            let is_tracked = tracked.contains(file);
            files.extend((is_tracked || !rules.ignores(file, false)).then(|| (file.to_owned(), is_tracked)));
        };
        match is_folder {
            Some(true) => walk(root, path, |visit| match visit {
                Visit::Folder(folder) => {
                    let matters =
                        !rules.ignores(folder, true) || tracked.range(beneath(folder)).next().is_some();
                    matters.then(|| workspace.watcher.watch(&workspace.jail.root().join(folder))).is_some()
                }
                Visit::File(file, _) => {
                    add(file, rules);
                    true
                }
            }),
            Some(false) if !is_behind_a_link(root, path) => add(path, rules),
            _ => {}
        }
    }
}

/// `0` is the character after `/`.
fn beneath(folder: &str) -> std::ops::Range<String> {
    format!("{folder}/")..format!("{folder}0")
}

/// Git may go on tracking what was in a folder whose place a symlink has taken.
fn is_behind_a_link(root: &Dir, path: &str) -> bool {
    Path::new(split(path).0)
        .ancestors()
        .any(|folder| root.symlink_metadata(folder).is_ok_and(|it| it.is_symlink()))
}
