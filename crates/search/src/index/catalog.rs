//! The files that `rg --hidden -g '!.git'` reads, kept current from the watcher, each with its place in the index.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::ops::Bound;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use ignore::WalkBuilder;
use sidebench_workspace::{Feed, FeedChanges, RULE_NAMES, Workspace, is_in_vcs_dir};

use super::segment::Span;
use super::stamp::{stamp, trusted_from};

pub(super) struct Catalog {
    feed: Feed,
    /// The files by their paths from the root, in the order of bytes.
    pub(super) files: BTreeMap<Arc<OsStr>, Known>,
    /// All files that are in no segment, and some that have gone or been indexed since.
    pub(super) scanned: BTreeSet<Arc<OsStr>>,
    /// The paths that are looked at on every search: folders that git ignores and ripgrep does not, and files that can
    /// be written by another name.
    unwatched: BTreeSet<PathBuf>,
}

pub(super) struct Known {
    pub(super) stamp: u64,
    pub(super) bytes: u64,
    inode: u64,
    pub(super) trusted_from: SystemTime,
    /// The slot of the file's segment. A file with none is scanned.
    pub(super) place: Option<(usize, Span)>,
}

impl Known {
    fn new(file: &Metadata) -> Self {
        Self {
            stamp: stamp(file),
            bytes: file.len(),
            inode: file.ino(),
            trusted_from: trusted_from(file),
            place: None,
        }
    }
}

impl Catalog {
    pub(super) fn new(feed: Feed) -> Self {
        Self { feed, files: BTreeMap::new(), scanned: BTreeSet::new(), unwatched: BTreeSet::new() }
    }

    pub(super) fn refresh(&mut self, workspace: &Workspace) {
        let mut news = workspace.git().take_changes(&mut self.feed);
        // A write through a mapping may leave the stamp as it was.
        for path in &news.paths {
            if let Some(known) = self.files.get_mut(path.as_os_str()) {
                known.place = None;
            }
        }
        let before = std::mem::take(&mut self.unwatched);
        let is_everything = news.is_everything();
        for path in &before {
            news.add(path);
        }
        self.look_at(workspace, news);
        // A file gets no notice when it gets another name.
        let newly_linked =
            self.unwatched.difference(&before).filter_map(|path| self.files.get(path.as_os_str()));
        let inodes: HashSet<u64> = newly_linked.map(|known| known.inode).collect();
        if !inodes.is_empty() && !is_everything {
            let others = self.files.iter().filter(|(_, known)| inodes.contains(&known.inode));
            let paths = others.map(|(path, _)| PathBuf::from(path)).collect();
            self.look_at(workspace, FeedChanges { paths, git: false });
        }
    }

    fn look_at(&mut self, workspace: &Workspace, news: FeedChanges) {
        let root = Path::new(workspace.root());
        let mut rules = None;
        let mut is_ignored = |path: &Path, is_folder| {
            let rules = rules.get_or_insert_with(|| {
                let mut walk = WalkBuilder::new(root);
                walk.hidden(false)
                    .add_custom_ignore_filename(".rgignore")
                    .current_dir(root)
                    .build_matchers()
                    .pop()
            });
            is_in_vcs_dir(path)
                || workspace.hides(&root.join(path))
                || rules.as_mut().is_some_and(|rules| rules.matched(path, is_folder).is_ignore())
        };
        let mut watch = workspace.git().folder_watcher();
        for changed in news.paths {
            let before = self.take_all_at(changed.as_os_str());
            let is_known = before.contains_key(changed.as_os_str());
            // Each path comes with whether its folder is watched.
            let mut unvisited =
                Vec::from_iter(root.join(&changed).symlink_metadata().map(|it| (changed, it, true)));
            while let Some((path, found, is_in_watched)) = unvisited.pop() {
                if found.is_file()
                    && (is_known && before.contains_key(path.as_os_str()) || !is_ignored(&path, false))
                {
                    let mut known = Known::new(&found);
                    known.place = before
                        .get(path.as_os_str())
                        .filter(|old| old.stamp == known.stamp)
                        .and_then(|old| old.place);
                    let name = before
                        .get_key_value(path.as_os_str())
                        .map_or_else(|| path.as_os_str().into(), |(name, _)| name.clone());
                    self.scanned.extend(known.place.is_none().then(|| name.clone()));
                    self.files.insert(name, known);
                    self.unwatched.extend((is_in_watched && found.nlink() > 1).then_some(path));
                } else if found.is_dir() && !is_ignored(&path, true) && !workspace.is_closed() {
                    let is_watched = is_in_watched && watch(&path);
                    self.unwatched.extend((is_in_watched && !is_watched).then(|| path.clone()));
                    for entry in fs::read_dir(root.join(&path)).into_iter().flatten().flatten() {
                        let name = entry.file_name();
                        if name == ".git" {
                            self.feed.depend_on(entry.path().join("info/exclude"));
                        } else if RULE_NAMES.iter().any(|rules| name == *rules) && entry.path().is_symlink() {
                            self.feed.depend_on(entry.path());
                        }
                        unvisited.extend(entry.metadata().map(|it| (path.join(name), it, is_watched)));
                    }
                }
            }
        }
    }

    fn take_all_at(&mut self, path: &OsStr) -> BTreeMap<Arc<OsStr>, Known> {
        if path.is_empty() {
            return std::mem::take(&mut self.files);
        }
        // `0` is the character after `/`.
        let [start, end] =
            ["/", "0"].map(|end| Arc::<OsStr>::from(OsString::from_iter([path, end.as_ref()])));
        let beneath = self.files.extract_if((Bound::Included(start), Bound::Excluded(end)), |_, _| true);
        let mut taken: BTreeMap<_, _> = beneath.collect();
        taken.extend(self.files.remove_entry(path));
        taken
    }
}
