//! Brings the journal up to date with the disk for a caller that is about to rely on it.

use std::sync::atomic::Ordering;
use std::time::Duration;

use super::digest::LARGE_FILE_BYTES;
use super::write_lock::{BATCH_FILES, is_much};
use super::{Recorder, Urgency};
use crate::ignore_rules::IgnoreRules;
use crate::watcher::WatchMode;

/// How often a caller that waits for the recorder asks whether it still has to.
const LOOK_AGAIN: Duration = Duration::from_millis(10);

/// What the caller relies on. Each extent records what the watcher has reported, and they differ in what they wait for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent<'a> {
    /// Nothing is waited for.
    Reported,
    /// One file is about to be read, so its writer gets a moment to close it. A flood of writes to others is not waited for.
    File(&'a str),
    /// As `File`, for a caller that records the file itself. When saves follow each other, that halves the reading.
    FileToWrite(&'a str),
    /// An answer comes from the journal. Every writer gets a moment, and a folder whose watcher cannot be relied on is scanned.
    Workspace,
    /// A decision must not rest on the watcher, so every file is looked at.
    EveryFile,
}

impl Recorder {
    /// Records every write that finished before this call. Call it before taking the write lock.
    ///
    /// A failure is only logged: answers come from the disk, and a write looks at its own file again.
    pub fn catch_up(&self, extent: Extent) {
        let is_whole = matches!(extent, Extent::Workspace | Extent::EveryFile);
        if extent == Extent::EveryFile {
            self.watcher.ask_for_rescan();
        }
        // The first scan of a known workspace finds what changed while it was closed.
        let is_known = self.health.lock().scanned_at.is_some();
        if is_whole && is_known {
            self.await_baseline();
        }
        let has_waiting_step = self.health.lock().has_waiting_step;
        if is_whole && has_waiting_step {
            // A disk that is still full must not stop a read.
            let _turn = self.turn.lock();
            let _ = self.finish_steps();
        }
        self.watcher.flush();
        if self.may_have_missed(extent) {
            self.watcher.ask_for_rescan();
        }
        self.watcher.await_closing(|open| match extent {
            Extent::File(path) | Extent::FileToWrite(path) => open == path,
            _ => is_whole,
        });
        match extent {
            Extent::File(path) => self.record_notices_for(path, false),
            Extent::FileToWrite(path) => self.record_notices_for(path, true),
            _ => self.record_notices(),
        }
        if is_whole && let Err(error) = self.record_destroyed() {
            self.warn(&error);
        }
        // The mirror logs its own failures.
        let _ = self.mirror.synchronise(if extent == Extent::EveryFile {
            Urgency::Thorough
        } else {
            Urgency::Now
        });
    }

    fn may_have_missed(&self, extent: Extent) -> bool {
        if self.watcher.is_reliable() || self.watcher.mode() == WatchMode::Waiting {
            return false;
        }
        match extent {
            Extent::Reported => false,
            // The whole folder is scanned for it, since the file may be one end of a move.
            Extent::File(path) | Extent::FileToWrite(path) => !self.is_recorded(path),
            Extent::Workspace | Extent::EveryFile => true,
        }
    }

    /// Other files' notices are recorded too, which keeps the journal in order, unless that would take long.
    fn record_notices_for(&self, path: &str, is_recorded_by_caller: bool) {
        let mut may_leave_them = true;
        let notices_lock = loop {
            if may_leave_them && self.has_much_to_record() {
                may_leave_them = self.is_recorded(path);
                if may_leave_them {
                    return;
                }
            }
            if let Some(guard) = self.notices_lock.try_lock_for(LOOK_AGAIN) {
                break guard;
            }
        };
        // The caller would diff under the write lock.
        let is_left_to_caller = is_recorded_by_caller
            && !self.is_worktree
            && self.watcher.has_notices_only_of(|other| other == path)
            && self.size_of(path) <= LARGE_FILE_BYTES;
        if !is_left_to_caller {
            self.record_notices_holding(&notices_lock);
        }
    }

    /// A move of HEAD has to be recorded before any later write, however many files it has changed.
    fn has_much_to_record(&self) -> bool {
        let is_much_waiting = || {
            let waiting = self.watcher.first_noticed(BATCH_FILES + 1);
            is_much(waiting.len(), waiting.iter().map(|path| self.size_of(path)).sum())
        };
        (self.is_recording_much.load(Ordering::Relaxed) || is_much_waiting())
            && !self.watcher.has_git_notices()
    }

    fn is_recorded(&self, path: &str) -> bool {
        let known = self.store.read(|db| db.known_file(self.id, path));
        match (known, self.jail.dir().and_then(|root| self.snapshot(&root, path))) {
            (Ok(None), Ok(Some(_))) => IgnoreRules::new(&self.jail).ignores(path, false),
            (Ok(known), Ok(file)) => known.map(|known| known.state) == file.map(|file| file.state),
            _ => false,
        }
    }

    fn size_of(&self, path: &str) -> u64 {
        self.jail.root().join(path).symlink_metadata().map_or(0, |file| file.len())
    }
}
