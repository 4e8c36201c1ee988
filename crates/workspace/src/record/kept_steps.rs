//! The steps of an undo that bring back a kept file, or that are about a file which the recorder does not follow.

use sidebench_attribution::Credit;
use sidebench_error::{Error, IoContext, Result};
use sidebench_store::{FileState, NewChange, Step};

use super::steps::changed_meanwhile;
use super::{Rows, WriteLock};
use crate::disk::{Identity, Placed, is_repository_at};
use crate::jail::{join, split};
use crate::keep::{Candidate, Lane, Need};

impl WriteLock<'_> {
    /// As in `take_step`, a step that has been taken already is only recorded.
    pub(super) fn take_unwatched_step(&self, step: &Step, credit: &Credit) -> Result<Rows> {
        let Step { path, from, before, after, .. } = step;
        let mut rows = Rows::default();
        self.require_unwatched_reachable(path)?;
        if let (Some(from), Some(before)) = (from, *before) {
            self.require_unwatched_reachable(from)?;
            if self.unwatched_version(from, before) == Some(before.version)
                && Identity::at(&self.root, path).is_none()
            {
                self.disk().rename_unwatched(from, path).about(path)?;
            }
            if self.unwatched_version(path, before) != Some(before.version) {
                return Err(changed_meanwhile());
            }
            rows.add_unwatched(NewChange::moved(from, path, before, before, credit), None);
            return Ok(rows);
        }
        let Some(like) = after.or(*before) else { return Ok(rows) };
        let found = self.unwatched_version(path, like);
        if found == before.map(|state| state.version) {
            let identity = Identity::at(&self.root, path);
            if let Some(identity) = identity.filter(|_| before.is_some()) {
                self.protect(
                    &credit.author,
                    &[Candidate { path: path.clone(), lane: Lane::Unwatched, identity }],
                    Need::Removal,
                )?;
            }
            match after {
                Some(after) => self.put_back(step, identity, *after)?,
                None => self.disk().remove_unwatched(path, like.is_folder()).about(path)?,
            }
        } else if found != after.map(|state| state.version) {
            return Err(changed_meanwhile());
        }
        let now = after.and(Identity::at(&self.root, path)).map(|now| now.state(&self.root, path));
        let spare = self.recorder.keeper.spares().remove(path);
        rows.add_unwatched(NewChange::new(path, *before, now, credit), spare);
        Ok(rows)
    }

    /// A folder counts only if it is `like` what the step is about, and a repository only if git can use it.
    fn unwatched_version(&self, path: &str, like: FileState) -> Option<sidebench_store::Version> {
        unwatched_state(&self.root, path, like.is_folder()).map(|state| state.version)
    }

    /// Writes the step's kept file, or makes its folder.
    pub(super) fn put_back(&self, step: &Step, expected: Option<Identity>, state: FileState) -> Result<()> {
        let folder = self.recorder.keeper.folder().about("the kept files")?;
        let source = step.kept_name.as_deref().map(|name| (&folder, name));
        if source.is_none() && !state.is_folder() {
            return Err(Error::internal("its earlier content is not kept"));
        }
        match self.disk().put_back(&step.path, expected, source, state).about(&step.path)? {
            Placed::Written => Ok(()),
            Placed::Raced(_) => Err(changed_meanwhile()),
        }
    }

    /// A `.git` is reachable as a whole, which nothing in it is.
    fn require_unwatched_reachable(&self, path: &str) -> Result<()> {
        match split(path) {
            (folder, ".git") => self.recorder.jail.require_reachable(&join(folder, "git")),
            _ => self.recorder.jail.require_reachable(path),
        }
    }
}

/// What is at a path that the recorder does not follow. A folder counts only if one is wanted.
pub(crate) fn unwatched_state(root: &cap_std::fs::Dir, path: &str, wants_folder: bool) -> Option<FileState> {
    let identity = Identity::at(root, path).filter(|identity| wants_folder || !identity.is_folder())?;
    let is_emptied_repository =
        identity.is_folder() && split(path).1 == ".git" && !is_repository_at(root, path);
    (!is_emptied_repository).then(|| identity.state(root, path))
}
