//! Checks in /proc whether traced calls have ended. [`sidebench_attribution::traced`] says why.

use std::collections::HashMap;
use std::thread;
use std::time::Instant;

use sidebench_attribution::traced::{CallState, DueCheck, Progress};
use sidebench_attribution::windows::WAIT_FOR_CALL;
use sidebench_trace::{ThreadReader, files_being_written};

use super::Recorder;
use crate::disk::Snapshot;
use crate::watcher::Watcher;

const MAX_CHECKPOINT_BYTES: usize = 256 << 10;

impl Recorder {
    /// Returns when it is known who caused the notices on these files, as far as that can be known.
    pub(super) fn await_known_writers(&self, paths: &[&str]) {
        let began = Instant::now();
        while self.is_any_writer_unknown(paths) && began.elapsed() <= WAIT_FOR_CALL {
            self.check_calls();
            if self.is_any_writer_unknown(paths) {
                thread::sleep(Watcher::CHECK_PAUSE);
            }
        }
    }

    fn is_any_writer_unknown(&self, paths: &[&str]) -> bool {
        let now = Instant::now();
        self.watcher.traced(|traced| paths.iter().any(|path| traced.is_writer_unknown(path, now)))
    }

    /// Makes the checks that are due. Says whether one was about the move of a folder.
    ///
    /// The order matters: threads, then open files, then notices. A call that has been made and whose file is not
    /// open has ended, and so has caused all its notices before the flush.
    pub(super) fn check_calls(&self) -> bool {
        let began = Instant::now();
        let checks = self.watcher.traced(|traced| traced.due_checks(began));
        if checks.is_empty() {
            return false;
        }
        let mut looks = HashMap::new();
        let mut progress = HashMap::new();
        for key @ (thread, _) in checks.iter().flat_map(|check| &check.threads) {
            let look = looks.entry(thread.id).or_insert_with(|| ThreadReader::default().look(thread.id));
            progress.entry(*key).or_insert_with(|| look.progress_since(*thread));
        }
        let mut open_files = HashMap::new();
        for ((_, tracer), _) in progress.iter().filter(|(_, progress)| **progress != Progress::InCall) {
            open_files.entry(*tracer).or_insert_with(|| files_being_written(*tracer));
        }
        let checkpoints: Vec<_> = checks.iter().map(|check| self.read_checkpoint(check)).collect();
        self.watcher.flush();

        self.watcher.traced(|traced| {
            for (check, checkpoint) in checks.iter().zip(checkpoints) {
                let file = self.jail.root().join(&check.path);
                let state_of = |thread, tracer| {
                    let is_open = open_files.get(&tracer).is_some_and(|files| files.contains(&file));
                    Some(CallState { progress: *progress.get(&(thread, tracer))?, is_open })
                };
                traced.apply_check(&check.path, began, state_of, checkpoint);
            }
        });
        checks.iter().any(|check| check.is_folder)
    }

    fn read_checkpoint(&self, check: &DueCheck) -> Option<(Option<Snapshot>, Instant)> {
        if !check.wants_checkpoint {
            return None;
        }
        let max_bytes = MAX_CHECKPOINT_BYTES.min(self.store.settings().max_file_bytes);
        let root = self.jail.dir().ok()?;
        if root.symlink_metadata(&check.path).is_ok_and(|file| file.len() > max_bytes as u64) {
            return None;
        }
        let file = Snapshot::take(&root, &check.path, max_bytes).ok()?;
        // A truncation shows before it is reported, so an empty file may be the next writer's doing.
        let is_empty = file.as_ref().is_some_and(|file| file.metadata.len() == 0);
        (!is_empty).then(|| (file, Instant::now()))
    }
}
