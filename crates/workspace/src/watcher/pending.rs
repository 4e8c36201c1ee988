//! The recorder's side of the inbox: what is waiting to be recorded, and when to do that.

use std::collections::{BTreeSet, HashSet};
use std::time::{Duration, Instant};

use sidebench_attribution::Author;
use sidebench_attribution::traced::{Thread, Touch, TracedWriter, TracedWrites};
use sidebench_attribution::windows::{WAIT_FOR_CLOSE, WAIT_FOR_OTHER_RUN};

use super::inbox::{State, is_inside};
use super::{Notices, Watcher};
use crate::disk::Snapshot;
use crate::jail::split;

/// An editor's save is several calls. Waiting for a pause makes them one change.
const PAUSE: Duration = Duration::from_millis(40);
const LONGEST_WAIT: Duration = Duration::from_millis(400);
/// In a flood of writes, recording keeps pace. Whoever asks at its end then has little to wait for.
const MOST_WAITING: usize = 512;
/// A file that stays open is recorded once it has not been written for this long.
const ABANDONED_AFTER: Duration = Duration::from_secs(30);
/// No notice comes when a folder above the root is moved, or when a root that was gone is back.
const FOLDER_CHECK: Duration = Duration::from_secs(2);

/// What the recorder's thread is woken for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Task {
    Record,
    CheckCalls,
    CheckFolder,
}

impl Watcher {
    /// The least time between two checks of traced calls.
    pub(crate) const CHECK_PAUSE: Duration = Duration::from_millis(1);

    /// Sleeps until there is something to do, and gives `None` once the workspace is closed.
    /// A rescan waits for `scan_interval`, so that one which keeps failing does not spin.
    pub(crate) fn next_task(&self, scan_interval: Duration) -> Option<Task> {
        let began = Instant::now();
        let mut state = self.inbox.state.lock();
        while !state.closed {
            let record = state.recording_due(began + scan_interval).map(|due| (due, Task::Record));
            let check =
                state.traced.next_check().map(|due| (due.max(began + Self::CHECK_PAUSE), Task::CheckCalls));
            let earliest = record.into_iter().chain(check).min_by_key(|(due, _)| *due);
            // Every task checks the folder, so that is a task of its own only when there is no other.
            let (due, task) = earliest.unwrap_or((began + FOLDER_CHECK, Task::CheckFolder));
            if due <= Instant::now() {
                return Some(task);
            }
            state.sleeps_until = Some(due);
            self.inbox.has_work.wait_until(&mut state, due);
            state.sleeps_until = None;
        }
        None
    }

    pub(crate) fn take_notices(&self) -> Notices {
        let State { being_written, notices, notice_times, is_recording_git, .. } =
            &mut *self.inbox.state.lock();
        for (path, _) in being_written.extract_if(|_, written| written.elapsed() >= ABANDONED_AFTER) {
            notices.paths.insert(path, true);
        }
        *notice_times = None;
        *is_recording_git = notices.concern_git();
        std::mem::take(notices)
    }

    /// Adds the paths that have been reported since `notices` was taken.
    pub(crate) fn take_paths_into(&self, notices: &mut Notices) {
        for (path, came_or_went) in std::mem::take(&mut self.inbox.state.lock().notices.paths) {
            *notices.paths.entry(path).or_default() |= came_or_went;
        }
    }

    /// Has everything looked at with the next notices.
    pub(crate) fn ask_for_rescan(&self) {
        self.inbox.state.lock().notices.rescan = true;
    }

    /// Has a repository's HEAD looked at with the next notices.
    pub(crate) fn ask_for_repository(&self, folder: &str) {
        self.inbox.state.lock().notices.repositories.insert(folder.into());
    }

    /// The folders of the nested repositories, and the empty path if the root is in a repository.
    pub(crate) fn repositories(&self) -> BTreeSet<String> {
        let state = self.inbox.state.lock();
        let mut folders: BTreeSet<String> = state.nested.values().cloned().collect();
        if !state.git_dirs.is_empty() {
            folders.insert(String::new());
        }
        folders
    }

    /// Whether HEAD, the index or a ref has changed, and the files have not been recorded since.
    pub(crate) fn has_git_notices(&self) -> bool {
        let state = self.inbox.state.lock();
        state.is_recording_git || state.notices.concern_git()
    }

    pub(crate) fn has_notices_only_of(&self, is_meant: impl Fn(&str) -> bool) -> bool {
        let Notices { paths, git, rescan, repositories, .. } = &self.inbox.state.lock().notices;
        !git && !rescan && repositories.is_empty() && paths.keys().all(|path| is_meant(path))
    }

    /// Some of the paths that have been reported since the notices were taken.
    pub(crate) fn first_noticed(&self, most: usize) -> Vec<String> {
        self.inbox.state.lock().notices.paths.keys().take(most).cloned().collect()
    }

    /// Whether the name of the file, or of a folder above it, came or went since the notices were taken.
    pub(crate) fn has_come_or_gone(&self, path: &str) -> bool {
        let paths = &self.inbox.state.lock().notices.paths;
        let mut names = path.match_indices('/').map(|(end, _)| &path[..end]).chain([path]);
        names.any(|name| paths.get(name) == Some(&true))
    }

    /// The files that are being written, or have been since the notices were taken.
    pub(crate) fn unrecorded(&self) -> HashSet<String> {
        let state = self.inbox.state.lock();
        state.being_written.keys().chain(state.notices.paths.keys()).cloned().collect()
    }
}

/// Files that a program has open.
impl Watcher {
    /// Recording such a file now would record a truncation, or half of what its writer means.
    pub(crate) fn is_being_written(&self, path: &str) -> bool {
        self.inbox.state.lock().being_written.contains_key(path)
    }

    /// Gives files that were written a moment ago the chance to be closed.
    pub(crate) fn await_closing(&self, matters: impl Fn(&str) -> bool) {
        let is_just_written = |state: &mut State| {
            state.being_written.iter().any(|(path, at)| matters(path) && at.elapsed() < WAIT_FOR_CLOSE)
        };
        self.inbox.progressed.wait_while_for(&mut self.inbox.state.lock(), is_just_written, WAIT_FOR_CLOSE);
    }

    /// Has the file, or the files in the folder, recorded as they are, though a program holds them open.
    pub(crate) fn take_as_closed(&self, path: &str) {
        let State { being_written, notices, .. } = &mut *self.inbox.state.lock();
        for (open, _) in being_written.extract_if(|open, _| open == path || is_inside(open, path)) {
            notices.paths.entry(open).or_default();
        }
    }

    /// Runs a write of the daemon's own, whose close must not pass for that of a program which has the file open.
    pub(crate) fn ignoring_own_close<T>(&self, path: &str, write: impl FnOnce() -> T) -> T {
        let written_at = self.inbox.state.lock().being_written.get(path).copied();
        let result = write();
        if let Some(written_at) = written_at {
            self.flush();
            self.inbox.state.lock().being_written.insert(path.into(), written_at);
        }
        result
    }
}

/// Files that are recorded without the usual pause, because an agent may be about to overwrite them.
impl Watcher {
    pub(crate) fn add_close_watcher(&self) {
        self.inbox.state.lock().close_watchers += 1;
    }

    pub(crate) fn remove_close_watcher(&self) {
        let mut state = self.inbox.state.lock();
        state.close_watchers -= 1;
        if state.close_watchers == 0 {
            state.closely_watched.clear();
        }
    }

    pub(crate) fn watch_closely(&self, path: &str) {
        let mut state = self.inbox.state.lock();
        if state.close_watchers > 0 {
            state.closely_watched.insert(path.into());
        }
    }

    pub(crate) fn closely_watched(&self) -> Vec<String> {
        self.inbox.state.lock().closely_watched.iter().cloned().collect()
    }

    pub(crate) fn take_urgent(&self) -> BTreeSet<String> {
        std::mem::take(&mut self.inbox.state.lock().urgent)
    }
}

/// Traced calls. They share the inbox's lock, since each notice is matched with them as it comes.
impl Watcher {
    pub(crate) fn traced<T>(&self, work: impl FnOnce(&mut TracedWrites<Option<Snapshot>>) -> T) -> T {
        work(&mut self.inbox.state.lock().traced)
    }

    pub(crate) fn is_untouched_in_watched_folder(&self, path: &str) -> bool {
        let state = self.inbox.state.lock();
        state.watched.contains(&self.inbox.root.join(split(path).0))
            && !state.notices.rescan
            && !state.notices.paths.contains_key(path)
            && !state.traced.concerns(path)
    }

    pub(crate) fn await_calls_of_others(&self, touches: &[Touch], author: &Author) {
        let is_busy = |state: &mut State| {
            touches.iter().any(|touch| state.traced.is_busy(&touch.path, author, Instant::now()))
        };
        self.inbox.progressed.wait_while_for(&mut self.inbox.state.lock(), is_busy, WAIT_FOR_OTHER_RUN);
    }

    pub(crate) fn add_traced_call(&self, writer: &TracedWriter, thread: Thread, touches: &[Touch]) {
        let state = &mut *self.inbox.state.lock();
        let is_open = |path: &str| state.being_written.contains_key(path);
        state.traced.add_call(writer, thread, touches, is_open, Instant::now());
        // If the call fails, no notice will wake the recorder.
        if touches.iter().any(|touch| touch.is_folder || state.needs_earlier_check(&touch.path)) {
            self.inbox.has_work.notify_all();
        }
    }

    /// The notices that were taken at that time have been recorded.
    pub(crate) fn forget_recorded(&self, taken_at: Instant) {
        let State { traced, being_written, is_recording_git, .. } = &mut *self.inbox.state.lock();
        *is_recording_git = false;
        traced.forget_recorded(taken_at, |path| being_written.contains_key(path));
    }
}

impl Notices {
    fn concern_git(&self) -> bool {
        self.git || !self.repositories.is_empty()
    }
}

impl State {
    pub(super) fn is_flooded(&self) -> bool {
        self.notices.paths.len() >= MOST_WAITING
    }

    fn recording_due(&self, next_scan: Instant) -> Option<Instant> {
        let times = [
            (!self.urgent.is_empty() || self.is_flooded()).then(Instant::now),
            self.notice_times.map(|(first, latest)| (latest + PAUSE).min(first + LONGEST_WAIT)),
            self.being_written.values().min().map(|written| *written + ABANDONED_AFTER),
            (self.scanning || self.is_shared || self.notices.rescan).then_some(next_scan),
        ];
        times.into_iter().flatten().min()
    }
}
