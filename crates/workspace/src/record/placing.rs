//! Puts new bytes in a file's place, in a way that a crash or another writer cannot turn into a loss.

use std::sync::atomic::Ordering;

use sidebench_error::{IoContext, Result};
use sidebench_store::{ChangeId, PendingWrite, Version};

use super::{Rows, WriteLock};
use crate::disk::{Placed, Snapshot, open};
use crate::jail::Resolved;

impl WriteLock<'_> {
    /// `before` is the file that the caller saw. If another is there by now, nothing is written.
    pub(crate) fn place(&self, path: &Resolved, before: Option<&Snapshot>, bytes: &[u8]) -> Result<Placed> {
        let target = path.target.as_str();
        let Some(before) = before else { return self.disk().create(target, bytes, None).about(&path.shown) };
        if !self.must_write_in_place(target, before) {
            return self.disk().replace(target, before, bytes).about(&path.shown);
        }
        // A crash can leave a mix of old and new bytes, so both are stored first.
        let mut rows = Rows::default();
        rows.keep(target, bytes)?;
        let write =
            PendingWrite { path: target.into(), before: before.state.version, after: Version::of(bytes) };
        self.commit(&rows, |db| db.begin_write(self.recorder.id, &write))?;
        let placed = self.overwrite(target, before, bytes).about(&path.shown);
        if !matches!(placed, Ok(Placed::Written)) {
            self.end_write(target)?;
        }
        placed
    }

    /// Creates a file with the mode of the one that was last deleted there, if any.
    pub(crate) fn recreate(&self, path: &Resolved, bytes: &[u8]) -> Result<Placed> {
        let last = self
            .recorder
            .store
            .read(|db| db.changes_at(self.recorder.id, &path.target, ChangeId::ZERO..ChangeId::MAX, 1))?
            .pop();
        let deleted = last.filter(|change| change.after.is_none()).and_then(|change| change.before);
        let mode = deleted
            .filter(|state| !state.is_symlink() && !state.is_folder())
            .map(|state| state.mode & 0o777 | 0o200);
        self.disk().create(&path.target, bytes, mode).about(&path.shown)
    }

    /// Undoes a write that could not be recorded, unless another program has changed the file since.
    pub(crate) fn take_back(
        &self,
        path: &str,
        written: &Snapshot,
        earlier: Option<&[u8]>,
    ) -> std::io::Result<Placed> {
        match earlier {
            None => self.disk().remove_if_unchanged(path, written),
            Some(bytes) if self.must_write_in_place(path, written) => self.overwrite(path, written, bytes),
            Some(bytes) => self.disk().replace(path, written, bytes),
        }
    }

    /// Whether to overwrite the file in place. A program that has it open would go on writing to the old one, were it
    /// replaced.
    pub(super) fn must_write_in_place(&self, path: &str, file: &Snapshot) -> bool {
        self.disk().must_write_in_place(path, &file.metadata)
            || self.recorder.watcher.is_being_written(path)
            || open(&self.root, path).is_ok_and(|file| sidebench_trace::is_open_for_writing(&file.into_std()))
    }

    fn overwrite(&self, path: &str, before: &Snapshot, bytes: &[u8]) -> std::io::Result<Placed> {
        self.recorder.watcher.ignoring_own_close(path, || {
            self.recorder.overwrites.fetch_add(1, Ordering::SeqCst);
            let placed = self.disk().overwrite(path, before, bytes);
            self.recorder.overwrites.fetch_add(1, Ordering::SeqCst);
            placed
        })
    }

    /// Notes that an overwrite in place, if there was one, needs no finishing.
    pub(crate) fn end_write(&self, path: &str) -> Result<()> {
        let store = &self.recorder.store;
        if store.read(|db| db.pending_writes(self.recorder.id))?.is_empty() {
            return Ok(());
        }
        store.write(|db| db.end_write(self.recorder.id, path))
    }

    /// Records what another program wrote while a save was being put back, which is no longer on disk.
    pub(crate) fn record_displaced(
        &self,
        path: &str,
        before: Option<&Snapshot>,
        displaced: Option<Box<Snapshot>>,
    ) -> Result<()> {
        let Some(displaced) = displaced else { return Ok(()) };
        self.recorder.watcher.flush();
        let traced = self.recorder.watcher.traced(|traced| traced.peek_evidence(path));
        let credit = self.recorder.credit(path, &self.recorder.pass(), traced.as_ref());
        let mut rows = Rows::default();
        rows.change(path, before.into(), Some(&displaced), &credit, &self.settings)?;
        self.commit(&rows, |_| Ok(()))
    }

    /// Completes the overwrites in place that a crash cut off.
    pub(super) fn finish_interrupted_overwrites(&self) -> Result<()> {
        let store = &self.recorder.store;
        for PendingWrite { path, before, after } in store.read(|db| db.pending_writes(self.recorder.id))? {
            if let Some((old, new)) = store.read(|db| Ok(db.blob(before)?.zip(db.blob(after)?)))?
                && let Some(file) = self.snapshot(&path)?
                && file.bytes.as_ref().is_some_and(|bytes| is_mix(bytes, &old, &new))
            {
                self.disk().overwrite(&path, &file, &new).about(&path)?;
            }
            self.end_write(&path)?;
        }
        Ok(())
    }
}

/// Whether `bytes` is an overwrite of `old` by `new` that stopped part way, and not someone's later edit.
fn is_mix(bytes: &[u8], old: &[u8], new: &[u8]) -> bool {
    // A crash can leave zeros where the file grew.
    let fits = |(at, byte)| old.get(at).unwrap_or(&0) == byte || new.get(at) == Some(byte);
    bytes != old
        && bytes != new
        && (old.len().min(new.len())..=old.len().max(new.len())).contains(&bytes.len())
        && bytes.iter().enumerate().all(fits)
}
