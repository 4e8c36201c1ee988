//! Changes several files as one, for an undo, an apply or a transfer.

use sidebench_attribution::Cause;
use sidebench_error::Result;
use sidebench_store::{FileState, Step, Time, UndoId};

use super::Files;
use crate::disk::{Snapshot, is_read_only, stat};
use crate::jail::split;
use crate::record::{Extent, Rows, WriteLock};

/// While a batch lives, nobody else writes or records, unless it is only a preview.
pub struct Batch<'a> {
    pub(super) files: &'a Files,
    held_lock: Option<WriteLock<'a>>,
}

/// What is at a path.
pub enum PathState {
    Nothing,
    /// A folder, or something that cannot be read or reached.
    Obstacle,
    /// `bytes` is `None` past `max_file_bytes`. A symlink's bytes are its target.
    File {
        state: FileState,
        bytes: Option<Vec<u8>>,
        read_only: bool,
    },
}

impl Files {
    /// Catches up, and finishes any undo that an error cut off. A preview holds up no save while it is worked out.
    pub fn begin_batch(&self, is_preview: bool) -> Result<Batch<'_>> {
        self.recorder.catch_up(Extent::Workspace);
        if is_preview {
            return Ok(Batch { files: self, held_lock: None });
        }
        let lock = self.recorder.write_lock()?;
        lock.take_pending_steps()?;
        Ok(Batch { files: self, held_lock: Some(lock) })
    }

    /// Does not catch up, since that would set off the mirror that is calling.
    pub fn begin_mirror_batch(&self) -> Result<Batch<'_>> {
        Ok(Batch { files: self, held_lock: Some(self.recorder.write_lock()?) })
    }

    pub fn peek(&self, path: &str) -> PathState {
        self.reachable_snapshot(path).map_or(PathState::Obstacle, |file| self.describe(path, file))
    }

    pub(super) fn reachable_snapshot(&self, path: &str) -> Result<Option<Snapshot>> {
        self.jail.require_reachable(path)?;
        self.recorder.snapshot(&self.jail.dir()?, path)
    }

    fn describe(&self, path: &str, file: Option<Snapshot>) -> PathState {
        let Ok(root) = self.jail.dir() else { return PathState::Obstacle };
        match file {
            Some(Snapshot { state, bytes, metadata, .. }) => PathState::File {
                state,
                bytes,
                read_only: !state.is_symlink() && is_read_only(&root, path, &metadata),
            },
            None if stat(&root, path).is_ok_and(|found| found.is_none()) => PathState::Nothing,
            None => PathState::Obstacle,
        }
    }
}

impl Batch<'_> {
    /// Takes the write lock. It is reentrant, so this waits only in a preview.
    pub(super) fn lock(&self) -> Result<WriteLock<'_>> {
        self.files.recorder.write_lock()
    }

    pub fn peek(&self, path: &str) -> PathState {
        self.files.peek(path)
    }

    pub fn peek_unwatched(&self, path: &str, wants_folder: bool) -> PathState {
        self.files.peek_unwatched(path, wants_folder)
    }

    /// As [`Self::peek`], and has the file recorded and its bytes stored, as they must be before it is changed.
    pub fn preserve(&self, path: &str) -> Result<PathState> {
        if self.held_lock.is_none() {
            let found = self.peek(path);
            let known = self.files.store.read(|db| db.known_file(self.files.id, path))?;
            // A preview takes the lock only to record a write that the watcher has not reported.
            if known
                .is_none_or(|known| matches!(found, PathState::File { state, .. } if state == known.state))
            {
                return Ok(found);
            }
        }
        let lock = self.lock()?;
        let Ok(file) = lock.reachable_snapshot(path) else { return Ok(PathState::Obstacle) };
        let found = [(path, file)];
        lock.preserve(&found)?;
        let [(_, file)] = found;
        Ok(self.files.describe(path, file))
    }

    /// Whether `path` is a folder with recorded files, of which each `goes`.
    pub fn is_vacated(&self, path: &str, goes: impl Fn(&String) -> bool) -> bool {
        let inside = self.files.store.read(|db| db.known_stamps(self.files.id, path)).unwrap_or_default();
        !inside.is_empty() && inside.iter().all(|(file, _)| file != path && goes(file))
    }

    /// Takes the steps in order, and gives those that could not be taken. `contents` holds what they write.
    pub fn carry_out(
        &self,
        undo_id: &UndoId,
        cause: Cause,
        steps: &[Step],
        contents: &[(&str, &[u8])],
    ) -> Result<Vec<Step>> {
        let lock = self.lock()?;
        let mut rows = Rows::default();
        for (path, bytes) in contents {
            rows.keep(path, bytes)?;
        }
        lock.commit(&rows, |db| {
            for step in steps {
                db.plan_step(self.files.id, undo_id, cause, step)?;
            }
            Ok(())
        })?;
        lock.take_pending_steps().map_err(|error| {
            error.prefaced("It is not finished. It will be, at the latest at the next blame, undo or start.")
        })
    }

    /// Removes the folders around `path` that are empty and were made since `time`.
    pub fn remove_new_folders(&self, path: &str, time: Time) {
        let Ok(lock) = self.lock() else { return };
        let mut folder = split(path).0;
        while !folder.is_empty() {
            let found = stat(&lock.root, folder).ok().flatten().filter(|found| found.is_dir());
            let made = found.and_then(|found| found.created().ok());
            // Removing a folder that is not empty fails.
            if made.is_none_or(|made| Time::from(made.into_std()) < time)
                || lock.disk().remove(folder, false).is_err()
            {
                return;
            }
            folder = split(folder).0;
        }
    }
}
