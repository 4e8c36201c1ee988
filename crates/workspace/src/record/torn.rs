//! Keeps a file that was read in the middle of being written out of the journal.

use std::time::{Duration, SystemTime};

use sidebench_store::{Time, Version};

use super::WriteLock;
use crate::disk::{Snapshot, stamp, stat};

/// A file that last changed longer ago than this was not being written when it was read.
const RECENT: Duration = Duration::from_secs(2);
/// The system reports a truncation only once it is complete, which can take this long.
const TRUNCATING: Duration = Duration::from_millis(30);

impl WriteLock<'_> {
    /// Leaves out the files that were read while being written. A writer can open a file just before it is read, while
    /// the notice of that is still on its way.
    pub(super) fn drop_torn(&self, batch: &mut Vec<(&str, Option<Snapshot>)>) {
        let watcher = &self.recorder.watcher;
        let recent = Time::from(SystemTime::now()).minus(RECENT);
        let is_fresh = |file: &Snapshot| file.changed_at() >= recent;
        let is_emptied = |path: &str, file: &Snapshot| {
            file.metadata.len() == 0
                && self
                    .known(path)
                    .is_ok_and(|known| known.is_some_and(|known| known.state.version != Version::of(b"")))
        };
        let mut fresh = batch
            .iter()
            .filter_map(|(path, file)| Some((*path, file.as_ref().filter(|file| is_fresh(file))?)))
            .peekable();
        if fresh.peek().is_none() {
            return;
        }
        if fresh.any(|(path, file)| is_emptied(path, file)) {
            std::thread::sleep(TRUNCATING);
        }
        watcher.flush();
        batch.retain_mut(|(path, looked)| {
            let Some(file) = looked.as_ref().filter(|file| is_fresh(file)) else { return true };
            let is_open = watcher.is_being_written(path);
            if !is_open
                && stat(&self.root, path)
                    .ok()
                    .flatten()
                    .is_none_or(|now| stamp(&now) == stamp(&file.metadata))
            {
                return true;
            }
            let goes_on = |later: &Snapshot| {
                later
                    .bytes
                    .as_ref()
                    .zip(file.bytes.as_ref())
                    .is_some_and(|(later, read)| later.starts_with(read))
            };
            let Some(later) = self.snapshot(path).ok().flatten().filter(goes_on) else { return true };
            *looked = Some(later);
            !is_open
        });
    }
}
