//! Which files need a spare: those that the journal has no copy of, unless a build makes them again.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use cap_std::fs::Dir;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::{Deserialize, Serialize};
use sidebench_error::Result;
use sidebench_store::{Store, WorkspaceId, escape_path, is_escaped, unescape_path};

use crate::disk::{Identity, read_beginning};
use crate::ignore_rules::IgnoreRules;
use crate::jail::{Jail, join, or_dot, split};
use crate::secrets::is_secret;

/// A folder with one of these is a cache or a Python environment, whatever it is called.
const MARKERS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];
const DATABASE_SUFFIXES: [&str; 4] = ["", "-wal", "-shm", "-journal"];
pub const DATABASE_HEADER: &[u8] = b"SQLite format 3\0";

/// Who records a change to the path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Lane {
    /// The recorder follows the file, but does not store its content.
    Watched,
    /// The path is ignored, not UTF-8 or a folder, so only its spare shows that it changed.
    Unwatched,
}

pub(crate) struct Candidate {
    pub(crate) path: String,
    pub(crate) lane: Lane,
    pub(crate) identity: Identity,
}

/// Reads each rule once, so make a new one, or call [`Self::refresh`], when they may have changed.
pub(crate) struct Selector<'a> {
    pub(crate) rules: IgnoreRules<'a>,
    store: &'a Store,
    workspace: WorkspaceId,
    jail: &'a Jail,
    patterns: Option<Gitignore>,
    /// Whether each folder that was asked about has a marker.
    marked: HashMap<String, bool>,
}

impl<'a> Selector<'a> {
    pub(crate) fn new(store: &'a Store, workspace: WorkspaceId, jail: &'a Jail) -> Self {
        Self { rules: IgnoreRules::new(jail), store, workspace, jail, patterns: None, marked: HashMap::new() }
    }

    /// A marker is remembered, since `rm -rf` may take it long before the rest of its folder.
    pub(crate) fn refresh(&mut self) {
        self.rules = IgnoreRules::new(self.jail);
        self.patterns = None;
        self.marked.retain(|_, is_marked| *is_marked);
    }

    /// Whether nothing in this folder needs a spare.
    pub(crate) fn skips_folder(&mut self, folder: &str) -> bool {
        self.rules.hides(folder) || self.rules.git_ignores(folder, true) && self.is_rebuilt(folder, true)
    }

    pub(crate) fn is_in_skipped_folder(&mut self, path: &str) -> bool {
        path.match_indices('/').any(|(end, _)| self.skips_folder(&path[..end]))
    }

    fn is_rebuilt(&mut self, path: &str, is_folder: bool) -> bool {
        let patterns = self.patterns.get_or_insert_with(|| matcher(&self.store.settings().rebuildable));
        if patterns.matched_path_or_any_parents(path, is_folder).is_ignore() {
            return true;
        }
        let mut ends = path.match_indices('/').map(|(end, _)| end).chain(is_folder.then_some(path.len()));
        ends.any(|end| self.is_marked(&path[..end]))
    }

    fn is_marked(&mut self, folder: &str) -> bool {
        let absolute = self.jail.root().join(unescape_path(folder));
        let has_marker = || MARKERS.iter().any(|marker| absolute.join(marker).exists());
        *self.marked.entry(folder.into()).or_insert_with(has_marker)
    }

    /// Whether the recorder would follow a new file of this name.
    pub(crate) fn is_followed(&mut self, path: &str) -> bool {
        !is_escaped(path) && !self.rules.ignores(path, false)
    }

    /// The lane of the file at `path`, or of one that may come there. `None` if it needs no spare.
    pub(crate) fn lane_of_file(&mut self, path: &str, size: u64) -> Result<Option<Lane>> {
        if self.is_in_skipped_folder(path) {
            return Ok(None);
        }
        let is_large = size > self.store.settings().max_file_bytes as u64;
        self.lane(path, |this| {
            Ok(is_large || !this.store.read(|db| db.files_without_content(this.workspace, path))?.is_empty())
        })
    }

    fn lane(
        &mut self,
        path: &str,
        lacks_content: impl FnOnce(&Self) -> Result<bool>,
    ) -> Result<Option<Lane>> {
        // In a worktree or a submodule, `.git` is a file that says where the repository is.
        if split(path).1 == ".git" {
            return Ok(Some(Lane::Unwatched));
        }
        if self.rules.hides(path) {
            return Ok(None);
        }
        let is_ignored = self.rules.ignores(path, false);
        if !is_ignored && is_escaped(path) {
            return Ok(Some(Lane::Unwatched));
        }
        if !is_ignored || self.store.read(|db| db.known_file(self.workspace, path))?.is_some() {
            return Ok((is_secret(path) || lacks_content(self)?).then_some(Lane::Watched));
        }
        Ok((is_secret(path) || !self.is_rebuilt(path, false)).then_some(Lane::Unwatched))
    }

    /// Whether the removal of this folder may be worth recording.
    pub(crate) fn takes_folder(&mut self, folder: &str) -> bool {
        !self.is_in_skipped_folder(folder) && !self.skips_folder(folder)
    }

    /// What needs a spare at or beneath `path`: files, repositories, and folders that no file would bring back.
    pub(crate) fn candidates(&mut self, root: &Dir, path: &str) -> Result<Vec<Candidate>> {
        let mut found = Vec::new();
        if self.is_in_skipped_folder(path) {
            return Ok(found);
        }
        let lacking: HashSet<String> =
            self.store.read(|db| db.files_without_content(self.workspace, path))?.into_iter().collect();
        let usual_mode = Identity::at(root, ".").map(|root| root.mode);
        let mut unvisited =
            Vec::from_iter(Identity::at(root, or_dot(path)).map(|it| (path.to_owned(), it.is_folder())));
        while let Some((path, is_folder)) = unvisited.pop() {
            let lane = if !is_folder {
                self.lane(&path, |_| Ok(lacking.contains(&path)))?
            } else if split(&path).1 == ".git" {
                Some(Lane::Unwatched)
            } else if path.is_empty() || !self.skips_folder(&path) {
                let count = unvisited.len();
                add_entries(root, &path, &mut unvisited);
                let is_unusual = || Identity::at(root, &path).map(|folder| folder.mode) != usual_mode;
                (!path.is_empty() && (unvisited.len() == count || is_unusual())).then_some(Lane::Unwatched)
            } else {
                None
            };
            if let Some((lane, identity)) = lane.and_then(|lane| Some((lane, Identity::at(root, &path)?))) {
                found.push(Candidate { path, lane, identity });
            }
        }
        Ok(found)
    }
}

/// A folder that cannot be listed has nothing that could be copied either.
fn add_entries(root: &Dir, folder: &str, entries: &mut Vec<(String, bool)>) {
    for entry in root.read_dir(unescape_path(or_dot(folder))).into_iter().flatten().flatten() {
        let is_folder = match entry.file_type() {
            Ok(kind) if kind.is_dir() || kind.is_file() => kind.is_dir(),
            _ => entry.metadata().is_ok_and(|metadata| metadata.is_dir()),
        };
        entries.push((join(folder, &escape_path(Path::new(&entry.file_name()))), is_folder));
    }
}

/// The patterns were checked when the settings were read.
fn matcher(patterns: &[String]) -> Gitignore {
    let mut builder = GitignoreBuilder::new("");
    for pattern in patterns {
        let _ = builder.add_line(None, pattern);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

/// The names that a SQLite database at or beside `path` would have, with the database's own first.
pub fn database_names(path: &str) -> [String; 4] {
    let base = DATABASE_SUFFIXES[1..].iter().find_map(|suffix| path.strip_suffix(suffix)).unwrap_or(path);
    DATABASE_SUFFIXES.map(|suffix| format!("{base}{suffix}"))
}

/// The files that hold one state together with `path`, if that is part of a SQLite database.
pub(crate) fn database_family(root: &Dir, path: &str) -> Option<[String; 4]> {
    let names = database_names(path);
    let header = read_beginning(root, &names[0], DATABASE_HEADER.len()).ok()?;
    (header == DATABASE_HEADER).then_some(names)
}
