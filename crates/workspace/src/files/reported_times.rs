//! The version that went with each `mtime` that a caller was lately told.
//!
//! An `mtime` is whole seconds, so by itself it would let a write within the same second pass for none.

use std::collections::VecDeque;

use parking_lot::Mutex;
use sidebench_store::Version;

use crate::Viewer;
use crate::disk::Snapshot;

#[derive(Default)]
pub(super) struct ReportedTimes(Mutex<VecDeque<Reported>>);

struct Reported {
    viewer: String,
    path: String,
    mtime: i64,
    version: Version,
}

impl ReportedTimes {
    const REMEMBERED: usize = 1024;

    pub(super) fn note(&self, viewer: &Viewer, path: &str, file: &Snapshot) {
        let mut all = self.0.lock();
        all.retain(|told| told.path != path || told.viewer != viewer.name());
        all.truncate(Self::REMEMBERED - 1);
        let mtime = file.mtime();
        let version = file.state.version;
        all.push_front(Reported { viewer: viewer.name(), path: path.into(), mtime, version });
    }

    /// Whether the file changed within the second that the caller was told.
    pub(super) fn changed_unseen(&self, viewer: &Viewer, path: &str, file: &Snapshot) -> bool {
        self.0.lock().iter().any(|told| {
            (told.viewer.as_str(), told.path.as_str(), told.mtime) == (&viewer.name(), path, file.mtime())
                && told.version != file.state.version
        })
    }
}
