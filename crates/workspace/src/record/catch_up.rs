//! Brings the journal up to date with the disk for a caller that is about to rely on it.

use super::{Recorder, Urgency};
use crate::jail::{is_temp_name, split};

/// What the caller relies on. Each extent records all that the watcher has reported, and they differ in what they wait for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent<'a> {
    /// Nothing is waited for.
    Reported,
    /// One file is about to be read, so its writer gets a moment to close it.
    File(&'a str),
    /// As `File`, for a caller that records the file itself. When saves follow each other, that halves the reading.
    FileToWrite(&'a str),
    /// An answer comes from the journal. Every writer gets a moment, and a folder that is not watched is scanned.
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
            let _ = self.write_lock().and_then(|lock| lock.take_pending_steps());
        }
        self.watcher.flush();
        self.watcher.await_closing(|open| match extent {
            Extent::File(path) | Extent::FileToWrite(path) => open == path,
            _ => is_whole,
        });
        if let Extent::FileToWrite(path) = extent
            && self.is_only_pending_file(path)
        {
            return;
        }
        self.record_notices(is_whole);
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

    fn is_only_pending_file(&self, path: &str) -> bool {
        let _no_recording = self.notices_lock.lock();
        !self.is_worktree
            && self.watcher.has_notices_only_of(|other| other == path || is_temp_name(split(other).1))
    }
}
