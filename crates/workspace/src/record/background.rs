//! The recorder's thread: the first scan, and then whatever the watcher reports.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use sidebench_attribution::Cause;
use sidebench_error::{IoContext, Result};

use super::compare::Pass;
use super::{Progress, Recorder, Urgency, WorkspaceUpdated};
use crate::watcher::{Task, WatchMode};

const SHORTEST_SCAN_INTERVAL: Duration = Duration::from_secs(2);
/// Scanning in place of watching takes at most about one part in this many of a core.
const SCAN_REST_FACTOR: u32 = 10;

impl Recorder {
    /// Finishes what a crash cut off, and starts the thread.
    pub(crate) fn start(self) -> Result<Arc<Self>> {
        if let Err(error) = self.note_folder_id() {
            tracing::warn!("could not note which folder {} is: {error}", self.root());
        }
        if let Err(error) = self.finish_interrupted_work() {
            tracing::warn!("could not finish an interrupted save or undo in {}: {error}", self.root());
        }
        let recorder = Arc::new(self);
        let own = recorder.clone();
        thread::Builder::new()
            .name("recorder".into())
            .spawn(move || own.keep_recording())
            .about("a thread")?;
        Ok(recorder)
    }

    fn finish_interrupted_work(&self) -> Result<()> {
        let lock = self.write_lock()?;
        lock.finish_interrupted_overwrites()?;
        self.finish_steps()
    }

    fn keep_recording(&self) {
        self.watcher.watch("");
        self.watcher.watch_git(self.git.git_dirs());
        if let Err(error) = self.first_scan() {
            self.warn(&error);
            self.watcher.ask_for_rescan();
        }
        sidebench_process::memory::give_back();
        self.health.lock().first_scan = Progress::Ready;
        self.first_scan_ended.notify_all();
        // An earlier daemon may have left spares.
        if let Err(error) = self.record_destroyed() {
            self.warn(&error);
        }

        let mut scan_interval = SHORTEST_SCAN_INTERVAL;
        let mut scanned_at = Instant::now();
        let mut mode = self.watcher.mode();
        while let Some(task) = self.watcher.next_task(scan_interval) {
            self.watcher.check_folder();
            let earlier = std::mem::replace(&mut mode, self.watcher.mode());
            if earlier != mode && !self.is_worktree && !self.watcher.is_closed() {
                let _ = self.announce(&WorkspaceUpdated { root: self.root(), open: true });
            }
            if task == Task::CheckFolder {
                continue;
            }
            // Writes in a moved folder cause no notices until the move is recorded, so that cannot wait.
            let was_folder_moved = self.check_calls();
            if !was_folder_moved && (task == Task::CheckCalls || self.record_urgent()) {
                continue;
            }
            let started = Instant::now();
            let needs_scans = mode == WatchMode::Scanning || self.watcher.is_shared();
            let is_scanning = needs_scans && scanned_at.elapsed() >= scan_interval;
            if is_scanning {
                self.watcher.ask_for_rescan();
            }
            self.record_notices();
            let _ = self.mirror.synchronise(Urgency::Soon);
            if is_scanning || !needs_scans {
                scanned_at = Instant::now();
                scan_interval = SHORTEST_SCAN_INTERVAL.max(started.elapsed() * SCAN_REST_FACTOR);
            }
        }
    }

    /// Takes the baseline of a new workspace, or records what changed while a known one was not open.
    fn first_scan(&self) -> Result<()> {
        let news = self.read_reflogs(&[String::new()].into())?;
        self.scan(Pass { cause: Cause::Offline, evidence: vec![], ..self.pass() }, None)?;
        self.adopt_tracked_but_ignored()?;
        self.account_for_git(news)?;
        // The scan has found the nested repositories.
        let mut nested = self.watcher.repositories();
        nested.remove("");
        self.account_for_git(self.read_reflogs(&nested)?)
    }

    /// Records only the closely watched files, since an editor's backup beside one is about to go again.
    /// Says whether there were any. Their notices stay, so a failure here is met again.
    fn record_urgent(&self) -> bool {
        let mut paths = self.watcher.take_urgent();
        let had_any = !paths.is_empty();
        paths.retain(|path| !self.watcher.is_being_written(path) && self.jail.root().join(path).is_file());
        if !paths.is_empty() {
            let _ = self.record(&paths, &self.pass());
        }
        had_any
    }
}
