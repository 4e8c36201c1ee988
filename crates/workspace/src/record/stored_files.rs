//! Reads files and their recorded versions for callers, without holding up a write.

use std::sync::atomic::Ordering;

use cap_std::fs::Dir;
use sidebench_error::{IoContext, Result};
use sidebench_store::{KnownFile, Time, Version};

use super::{Extent, Recorder};
use crate::disk::Snapshot;
use crate::secrets::is_secret;

impl Recorder {
    /// Reads a file without the write lock. A save replaces a file whole, or else is waited for.
    pub(crate) fn snapshot(&self, root: &Dir, path: &str) -> Result<Option<Snapshot>> {
        loop {
            let before = self.overwrites.load(Ordering::SeqCst);
            let file = Snapshot::take(root, path, self.store.settings().max_file_bytes).about(path);
            if before.is_multiple_of(2) && self.overwrites.load(Ordering::SeqCst) == before {
                return file;
            }
            drop(self.write_lock.lock());
        }
    }

    /// From the store, or else from git.
    pub(super) fn content_of(&self, known: &KnownFile) -> Result<Option<Vec<u8>>> {
        let version = known.state.version;
        let stored = self.store.read(|db| db.blob(version))?;
        Ok(stored.or_else(|| self.read_git_objects(&[known.git_object.as_deref()?]).remove(&version)))
    }

    /// Catches up on a file and gives its version and text. `None` unless it is text whose changes are kept.
    pub fn current_text(&self, path: &str) -> Result<Option<(Version, String)>> {
        self.catch_up(Extent::File(path));
        let read_known = || self.store.read(|db| db.known_file(self.id, path));
        let Some(known) = read_known()?.filter(|_| !is_secret(path)) else { return Ok(None) };
        // So far only git has the content.
        if known.git_object.is_some() && !self.watcher.is_being_written(path) {
            let lock = self.write_lock()?;
            lock.preserve(&[(path, lock.snapshot(path)?)])?;
        }
        let Some(version) = read_known()?.map(|known| known.state.version) else { return Ok(None) };
        Ok(self.store.read(|db| db.text(version))?.map(|text| (version, text)))
    }

    /// The stored version that a file had at `time`, which is only just past.
    pub fn version_at(&self, path: &str, time: Time) -> Result<Option<Version>> {
        let Some((now, _)) = self.current_text(path)? else { return Ok(None) };
        // A change is recorded a little after it is made, so the file's own time decides whether it came later.
        if self.snapshot(&self.jail.dir()?, path)?.is_none_or(|file| file.changed_at() <= time) {
            return Ok(Some(now));
        }
        let later = self.store.read(|db| db.first_change_since(self.id, path, time))?;
        Ok(later.map_or(Some(now), |change| change.before.map(|state| state.version)))
    }
}
