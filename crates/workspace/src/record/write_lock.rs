//! The right to write and record in a workspace. A check and a write under one lock are one step.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::Instant;

use cap_std::fs::Dir;
use parking_lot::ReentrantMutexGuard;
use sidebench_error::{IoContext, Result};
use sidebench_store::{Db, KnownFile, Settings};

use super::digest::DigestAhead;
use super::{Recorder, Rows};
use crate::disk::{Disk, Snapshot, UnsyncedFolders};
use crate::spelling::Spellings;

/// A batch is one transaction under one lock, so these bound both memory and how long a save waits.
pub(super) const BATCH_FILES: usize = 256;
pub(crate) const BATCH_BYTES: usize = 1 << 20;

/// Whether these files take more than one batch.
pub(super) fn is_much(files: usize, bytes: u64) -> bool {
    files > BATCH_FILES || bytes > BATCH_BYTES as u64
}

/// A path, and the file that was found there.
pub(super) type Found<'a> = (&'a str, Option<Snapshot>);

pub(crate) struct WriteLock<'a> {
    pub(super) recorder: &'a Recorder,
    pub(crate) root: Dir,
    pub(crate) settings: Arc<Settings>,
    /// Every file that the holder looks at is read after this.
    pub(super) taken_at: Instant,
    /// A large file's change, worked out before the lock was taken.
    pub(super) ahead: Cell<Option<DigestAhead>>,
    pub(super) unsynced: UnsyncedFolders,
    spellings: RefCell<Spellings>,
    _guard: ReentrantMutexGuard<'a, ()>,
}

impl Recorder {
    pub(crate) fn write_lock(&self) -> Result<WriteLock<'_>> {
        let guard = self.write_lock.lock();
        let lock = WriteLock {
            recorder: self,
            root: self.jail.dir()?,
            settings: self.store.settings(),
            taken_at: Instant::now(),
            ahead: Cell::new(None),
            unsynced: UnsyncedFolders::default(),
            spellings: RefCell::default(),
            _guard: guard,
        };
        let has_unrecorded_step = self.health.lock().unrecorded_step.is_some();
        if has_unrecorded_step {
            // If the step still cannot be recorded, that stops only those who record.
            let _ = self.finish_steps();
        }
        Ok(lock)
    }
}

impl WriteLock<'_> {
    pub(crate) fn disk(&self) -> Disk<'_> {
        Disk {
            root: &self.root,
            temp_name: self.recorder.jail.temp_name(),
            max_bytes: self.settings.max_file_bytes,
            unsynced: Some(&self.unsynced),
        }
    }

    /// A file that answers to `path` under another spelling is not at that path.
    pub(crate) fn snapshot(&self, path: &str) -> Result<Option<Snapshot>> {
        if self.is_misspelled(path) {
            return Ok(None);
        }
        Snapshot::take(&self.root, path, self.settings.max_file_bytes).about(path)
    }

    pub(super) fn is_misspelled(&self, path: &str) -> bool {
        self.spellings.borrow_mut().is_misspelled(self.recorder.jail.root(), path)
    }

    pub(crate) fn known(&self, path: &str) -> Result<Option<KnownFile>> {
        self.recorder.store.read(|db| db.known_file(self.recorder.id, path))
    }

    /// Takes paths off the front of `rest` and reads their files. One that cannot be read is left as it was known.
    pub(crate) fn next_batch<'p>(&self, rest: &mut &[&'p str]) -> Vec<Found<'p>> {
        let mut batch = Vec::new();
        let mut bytes = 0;
        while batch.len() < BATCH_FILES
            && bytes < BATCH_BYTES
            && let Some(path) = rest.split_off_first()
        {
            match self.snapshot(path) {
                Ok(file) => {
                    bytes += file.as_ref().map_or(0, |file| file.metadata.len() as usize);
                    batch.push((*path, file));
                }
                Err(error) => tracing::debug!("not recorded: {error}"),
            }
        }
        batch
    }

    /// Commits `rows`, and whatever `also` writes, in one transaction.
    pub(crate) fn commit<T>(&self, rows: &Rows, also: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        self.recorder.watcher.traced(|traced| {
            for path in rows.paths() {
                traced.drop_checkpoint(path);
            }
        });
        let keeping = self.begin_keeping(rows);
        let committed = self.recorder.store.write(|db| {
            rows.write(db, self.recorder.id, &keeping.changes)?;
            also(db)
        });
        self.end_keeping(keeping, committed.is_ok());
        if committed.is_err() {
            for (path, evidence) in &rows.traced {
                self.recorder
                    .watcher
                    .traced(|traced| traced.put_back(path, evidence.clone(), Instant::now()));
            }
        }
        committed
    }

    /// Commits changes that were found on disk.
    pub(super) fn commit_found(&self, rows: &Rows) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        self.commit(rows, |db| self.follow_moves(db, rows))
    }

    /// Has tabs and views follow the files that moved.
    pub(super) fn follow_moves(&self, db: &Db, rows: &Rows) -> Result<()> {
        self.recorder.tabs.return_from_backups(db, &rows.created())?;
        for (from, to) in rows.moves() {
            self.recorder.tabs.follow_move(db, from, to, None)?;
        }
        Ok(())
    }
}
