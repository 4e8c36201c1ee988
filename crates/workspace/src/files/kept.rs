//! What an undo needs to know of kept files, and of the files that the recorder does not follow.

use std::collections::HashSet;
use std::io::Read;

use sidebench_error::{IoContext, Result};
use sidebench_store::{Kept, Time, Version, escape_path};

use super::{Files, PathState};
use crate::disk::{FULLY_HASHED_BYTES, Identity, open, read_beginning};
use crate::keep::DATABASE_HEADER;
use crate::record::unwatched_state;

impl Files {
    /// As [`Self::peek`], without making the file known. It gives no bytes.
    pub fn peek_unwatched(&self, path: &str, wants_folder: bool) -> PathState {
        let Ok(root) = self.jail.dir() else { return PathState::Obstacle };
        match unwatched_state(&root, path, wants_folder) {
            Some(state) => PathState::File { state, bytes: None, read_only: false },
            None if wants_folder || Identity::at(&root, path).is_none() => PathState::Nothing,
            None => PathState::Obstacle,
        }
    }

    /// The size of the file at `path`, and when it was last written to.
    pub fn size_and_time(&self, path: &str) -> Option<(u64, Time)> {
        Identity::at(&self.jail.dir().ok()?, path).map(|identity| (identity.size, identity.modified_at()))
    }

    /// Whether the file may have been written to after `time` although its version is the same. That of a huge file
    /// comes from its two ends.
    pub fn may_differ_unseen(&self, path: &str, time: Time) -> bool {
        self.size_and_time(path).is_some_and(|(size, modified)| size > FULLY_HASHED_BYTES && modified > time)
    }

    /// When a kept file's original was last written to.
    pub fn time_of_kept(&self, kept: &Kept) -> Option<Time> {
        Some(
            self.recorder
                .keeper
                .path_of(kept.name.as_ref()?)
                .metadata()
                .ok()
                .filter(|it| it.is_file())?
                .modified()
                .ok()?
                .into(),
        )
    }

    /// Why the file at `path` could not be kept if it were replaced now, if there is a reason.
    pub fn obstacle_to_keeping(&self, path: &str) -> Option<Kept> {
        let (size, _) = self.size_and_time(path)?;
        Some(Kept { size, state: self.recorder.keeper.refusal(size, true)?, name: None })
    }

    /// The name of a kept file, if it is there and whole.
    pub fn usable_name<'k>(&self, kept: &'k Kept) -> Option<&'k str> {
        let name = kept.name.as_deref()?;
        let metadata = self.recorder.keeper.path_of(name).metadata().ok()?;
        (metadata.is_dir() || metadata.len() == kept.size).then_some(name)
    }

    pub fn open_kept(&self, name: &str) -> Result<std::fs::File> {
        std::fs::File::open(self.recorder.keeper.path_of(name)).about("a kept file")
    }

    /// Opens the file at `path`, if it has this version.
    pub fn open_if(&self, path: &str, version: Version) -> Result<Option<std::fs::File>> {
        let root = self.jail.dir()?;
        match self
            .reachable_snapshot(path)?
            .filter(|file| file.state.version == version && !file.state.is_symlink())
        {
            Some(_) => Ok(Some(open(&root, path).about(path)?.into_std())),
            None => Ok(None),
        }
    }

    /// Whether the file at `path` has only been added to since it was kept.
    pub fn starts_with_kept(&self, path: &str, kept: &Kept) -> bool {
        let is_start =
            |name| self.jail.dir().is_ok_and(|root| self.recorder.keeper.is_start_of(name, &root, path));
        kept.name.as_deref().is_some_and(is_start)
    }

    /// Whether the file at `path`, or else the kept file, is a SQLite database.
    pub fn is_database(&self, path: &str, kept_name: Option<&str>) -> bool {
        let mut header = [0; DATABASE_HEADER.len()];
        let on_disk = self.jail.dir().ok().and_then(|root| read_beginning(&root, path, header.len()).ok());
        on_disk.as_deref() == Some(DATABASE_HEADER)
            || kept_name.and_then(|name| self.open_kept(name).ok()?.read_exact(&mut header).ok()).is_some()
                && header == DATABASE_HEADER
    }

    /// The workspace's files that other programs have open.
    pub fn in_use(&self) -> HashSet<String> {
        let open = sidebench_trace::files_open_in_others();
        open.iter().filter_map(|file| file.strip_prefix(self.jail.root()).ok()).map(escape_path).collect()
    }
}
