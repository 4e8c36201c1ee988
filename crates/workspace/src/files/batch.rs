//! Changes several files as one, for an undo, an apply or a transfer.

use parking_lot::{Mutex, ReentrantMutexGuard};
use sidebench_attribution::Cause;
use sidebench_error::Result;
use sidebench_store::{FileState, Step, Time, UndoId};

use super::Files;
use super::shelf::Shelf;
use crate::disk::{Snapshot, is_read_only, stat};
use crate::jail::split;
use crate::record::{Claim, Extent, SkippedStep, WriteLock};
use crate::spelling::Spellings;

/// While a batch lives, no other does, unless it is only a preview.
pub struct Batch<'a> {
    pub(super) files: &'a Files,
    shelf: Shelf<'a>,
    spellings: Mutex<Spellings>,
    hold: Hold<'a>,
    _turn: Option<ReentrantMutexGuard<'a, ()>>,
}

/// Which saves wait for a batch.
enum Hold<'a> {
    Nothing,
    /// Those to the files that it has looked at.
    Files(Claim<'a>),
    /// All, and nothing is recorded meanwhile.
    Workspace {
        _lock: ReentrantMutexGuard<'a, ()>,
    },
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
            return Ok(self.batch(Hold::Nothing, None));
        }
        let turn = self.recorder.turn.lock();
        self.recorder.finish_steps()?;
        Ok(self.batch(Hold::Files(self.recorder.claims.begin()), Some(turn)))
    }

    /// Stops all writing and recording. It does not catch up, since that would set off a mirror that is calling.
    pub fn begin_exclusive_batch(&self) -> Batch<'_> {
        let turn = self.recorder.turn.lock();
        self.batch(Hold::Workspace { _lock: self.recorder.write_lock.lock() }, Some(turn))
    }

    fn batch<'a>(&'a self, hold: Hold<'a>, turn: Option<ReentrantMutexGuard<'a, ()>>) -> Batch<'a> {
        Batch { files: self, shelf: Shelf::new(&self.store), spellings: Mutex::default(), hold, _turn: turn }
    }

    pub fn peek(&self, path: &str) -> PathState {
        self.peek_with(path, &Mutex::default())
    }

    fn peek_with(&self, path: &str, spellings: &Mutex<Spellings>) -> PathState {
        match self.reachable_snapshot(path) {
            // Under its own spelling it is another file, whose name this one cannot have beside it.
            Ok(Some(_)) if spellings.lock().is_misspelled(self.jail.root(), path) => PathState::Obstacle,
            Ok(file) => self.describe(path, file),
            Err(_) => PathState::Obstacle,
        }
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
    pub(super) fn lock(&self) -> Result<WriteLock<'_>> {
        self.files.recorder.write_lock()
    }

    pub(super) fn claim(&self, path: &str) {
        if let Hold::Files(claim) = &self.hold {
            claim.add(path);
        }
    }

    pub fn peek(&self, path: &str) -> PathState {
        self.claim(path);
        self.files.peek_with(path, &self.spellings)
    }

    pub fn peek_unwatched(&self, path: &str, wants_folder: bool) -> PathState {
        self.claim(path);
        self.files.peek_unwatched(path, wants_folder)
    }

    /// As [`Self::peek`], and has the file recorded and its bytes stored, as they must be before it is changed.
    pub fn preserve(&self, path: &str) -> Result<PathState> {
        let found = self.peek(path);
        let state = if let PathState::File { state, .. } = found { Some(state) } else { None };
        let is_preview = matches!(self.hold, Hold::Nothing);
        // The lock is needed only to store content, or to record a write that the watcher has not reported.
        let is_done = self.files.store.read(|db| match db.known_file(self.files.id, path)? {
            None => Ok(is_preview || state.is_none()),
            Some(known) if state != Some(known.state) => Ok(false),
            Some(known) => Ok(is_preview || db.is_preserved(&known)?),
        })?;
        if is_done {
            return Ok(found);
        }
        let lock = self.lock()?;
        let Ok(file) = lock.reachable_snapshot(path) else { return Ok(PathState::Obstacle) };
        let found = [(path, file)];
        lock.preserve(&found)?;
        let [(_, file)] = found;
        Ok(self.files.describe(path, file))
    }

    /// Does for many known files, in few transactions, what [`Self::preserve`] would do for each in one of its own.
    pub fn preserve_known(&self, paths: impl Iterator<Item = impl AsRef<str>>) -> Result<()> {
        if matches!(self.hold, Hold::Nothing) {
            return Ok(());
        }
        let mut lacking = Vec::new();
        self.files.store.read(|db| {
            for path in paths {
                if let Some(known) = db.known_file(self.files.id, path.as_ref())?
                    && !db.is_preserved(&known)?
                {
                    lacking.push(path);
                }
            }
            Ok(())
        })?;
        self.preserve_all(&Vec::from_iter(lacking.iter().map(AsRef::as_ref)))
    }

    /// Where the content that is to be written waits, so that memory does not grow with the number of files.
    pub fn shelf(&self) -> &Shelf<'_> {
        &self.shelf
    }

    /// Whether `path` is a folder with recorded files, of which each `goes`.
    pub fn is_vacated(&self, path: &str, goes: impl Fn(&String) -> bool) -> bool {
        let inside = self.files.store.read(|db| db.known_stamps(self.files.id, path)).unwrap_or_default();
        !inside.is_empty() && inside.iter().all(|(file, _)| file != path && goes(file))
    }

    /// Takes the steps in order, and gives those that could not be taken. What they write is on the shelf.
    pub fn carry_out(&self, undo_id: &UndoId, cause: Cause, steps: &[Step]) -> Result<Vec<SkippedStep>> {
        self.shelf.store_content_of(steps)?;
        self.files.store.write(|db| {
            for step in steps {
                self.shelf.store_if_dropped(db, step)?;
                db.plan_step(self.files.id, undo_id, cause, step)?;
            }
            Ok(())
        })?;
        self.files.recorder.take_steps().map_err(|error| {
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
