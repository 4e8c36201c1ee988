//! Works out, from the changes since a moment, what each file that they touched was then.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use sidebench_error::Result;
use sidebench_store::{Change, ChangeFilter, ChangeId, ChangeKind, Db, FileState, Kept, Omitted, Version};
use sidebench_workspace::{Workspace, is_in_vcs_dir, is_secret};

use super::Moment;
use crate::earlier::Earlier;

/// How many ids are read at once, which bounds the memory that patches take.
const PAGE: i64 = 1024;

/// What was at a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Then {
    Nothing,
    File(FileState),
    /// Something was there that was never looked at, or whose history has been trimmed.
    Unknown,
}

/// One file, under its name of today and its name of then.
pub(super) struct PastFile {
    pub(super) path: String,
    pub(super) earlier_path: String,
    pub(super) then: Then,
    /// What is at `path` today is another file, which has a `PastFile` of its own.
    pub(super) is_displaced: bool,
    /// Set if the recorder does not follow it. It says whether that is a folder.
    pub(super) unwatched: Option<bool>,
}

#[derive(Default)]
pub(super) struct Past {
    then: BTreeMap<String, Then>,
    /// For each name, the earlier name of the file that has it now. `None` for a file that is new.
    origins: HashMap<String, Option<String>>,
    unwatched: HashMap<String, Option<bool>>,
    /// The ignored files that someone wrote to after the moment, before a run destroyed them.
    pub(super) written_unseen: Vec<String>,
    /// For each version, the first change that replaced it, or one that has a kept file of it.
    replacements: HashMap<Version, Change>,
}

impl Past {
    /// With `only`, the changes to other paths may be left out.
    pub(super) fn at(workspace: &Workspace, moment: Moment, only: Option<&[String]>) -> Result<Self> {
        let id = workspace.id();
        let mut past = Self::default();
        workspace.store().read(|db| {
            let names = only.map(|paths| db.names_linked_by_moves(id, paths)).transpose()?;
            let is_wanted = |change: &Change| {
                names
                    .as_ref()
                    .is_none_or(|names| names.iter().any(|name| Path::new(&change.path).starts_with(name)))
            };
            for first in
                (moment.first_later.0..=db.newest_change_id()?.0).step_by(PAGE as usize).map(ChangeId)
            {
                let filter = ChangeFilter {
                    after: Some(first.minus(1)),
                    before: Some(first.plus(PAGE)),
                    ..ChangeFilter::default()
                };
                for change in db.changes(id, &filter, u32::MAX)?.into_iter().rev().filter(is_wanted) {
                    past.add(db, workspace, moment, change)?;
                }
            }
            Ok(())
        })?;
        Ok(past)
    }

    fn add(&mut self, db: &Db, workspace: &Workspace, moment: Moment, mut change: Change) -> Result<()> {
        // Format 1 recorded the data of version control systems other than git.
        if !change.is_unwatched && change.from.iter().chain([&change.path]).any(is_in_vcs_dir) {
            return Ok(());
        }
        // Nobody has recorded what others did to such a file, but its time shows whether they did anything.
        let written_at = change
            .kept
            .as_ref()
            .filter(|_| change.is_unwatched)
            .and_then(|kept| workspace.files().time_of_kept(kept));
        let is_from_later =
            written_at.is_some_and(|time| time > moment.time) && !self.then.contains_key(&change.path);
        if is_from_later {
            self.written_unseen.push(change.path.clone());
        }
        let before = match (change.before, change.kind) {
            _ if is_from_later => Then::Unknown,
            (None, ChangeKind::Created | ChangeKind::Moved) => Then::Nothing,
            (Some(state), _) if change.summary.omitted != Some(Omitted::Trimmed) => Then::File(state),
            _ => Then::Unknown,
        };
        let source = change.from.as_ref().unwrap_or(&change.path);
        self.then.entry(source.clone()).or_insert(before);
        self.origins.entry(source.clone()).or_insert_with(|| Some(source.clone()));
        if let Some(from) = &change.from {
            if !self.then.contains_key(&change.path) {
                let then = left_at(db, workspace, &change.path, moment.first_later)?;
                self.then.insert(change.path.clone(), then);
            }
            let origin = self.origins.insert(from.clone(), None).flatten();
            self.origins.insert(change.path.clone(), origin);
        }
        let is_folder = change.before.or(change.after).is_some_and(FileState::is_folder);
        for path in change.from.iter().chain([&change.path]) {
            self.unwatched.insert(path.clone(), change.is_unwatched.then_some(is_folder));
        }
        if let Some(version) = change.before.filter(|_| change.changes_content()).map(|state| state.version) {
            change.summary.patch = String::new();
            if self
                .replacements
                .get(&version)
                .is_none_or(|first| !first.has_earlier_bytes() && change.has_earlier_bytes())
            {
                self.replacements.insert(version, change);
            }
        }
        Ok(())
    }

    /// `None` if the path has had no change since.
    pub(super) fn then(&self, path: &str) -> Option<Then> {
        self.then.get(path).copied()
    }

    /// Each file that there was then or is now, in path order. With `only`, those that have one of these names.
    pub(super) fn files(&self, only: Option<&[String]>) -> Vec<PastFile> {
        let origin_of = |path: &String| {
            self.origins.get(path)?.as_ref().filter(|origin| self.then[*origin] != Then::Nothing)
        };
        let claimed: HashSet<&String> = self.then.keys().filter_map(origin_of).collect();
        let mut files = Vec::new();
        for (path, then) in &self.then {
            let file = |earlier_path: &String, then, is_displaced| PastFile {
                path: path.clone(),
                earlier_path: earlier_path.clone(),
                then,
                is_displaced,
                unwatched: self.unwatched[path],
            };
            match origin_of(path) {
                Some(origin) => {
                    files.push(file(origin, self.then[origin], false));
                    // Another file was moved onto the one that was here.
                    if !claimed.contains(path) && *then != Then::Nothing {
                        files.push(file(path, *then, true));
                    }
                }
                None if claimed.contains(path) => files.push(file(path, Then::Nothing, false)),
                None => files.push(file(path, *then, false)),
            }
        }
        if let Some(paths) = only {
            let is_asked = |name: &String| paths.iter().any(|path| Path::new(name).starts_with(path));
            files.retain(|file| is_asked(&file.path) || is_asked(&file.earlier_path));
        }
        files
    }

    /// The bytes that `path` had in this state. A secret's are for a secret path alone.
    pub(super) fn content(
        &self,
        workspace: &Workspace,
        path: &str,
        state: FileState,
    ) -> Result<Option<Earlier>> {
        match self.replacements.get(&state.version) {
            Some(change) if is_secret(&change.path) && !is_secret(path) => Ok(None),
            Some(change) => Earlier::of(workspace, change),
            None if is_secret(path) => Ok(None),
            None => Ok(workspace.store().read(|db| db.blob(state.version))?.map(Earlier::Stored)),
        }
    }

    pub(super) fn kept(&self, state: FileState) -> Option<Kept> {
        self.replacements.get(&state.version)?.kept.clone()
    }
}

/// What the changes below the id `end` left at a path.
fn left_at(db: &Db, workspace: &Workspace, path: &str, end: ChangeId) -> Result<Then> {
    let last = db.changes_at(workspace.id(), path, ChangeId::ZERO..end, 1)?.pop();
    let moved_away = db.last_move_from(workspace.id(), path, end)?.map(|(id, _)| id);
    Ok(last
        .filter(|last| Some(last.id) > moved_away)
        .and_then(|last| last.after)
        .map_or(Then::Nothing, Then::File))
}
