//! Whole files that come from another copy of the workspace, or go to one: any size, any content, symlinks too.

use std::collections::BTreeSet;
use std::io::{Cursor, Read};

use sidebench_attribution::{Author, Cause, Evidence};
use sidebench_error::{Code, Error, IoContext, Result};
use sidebench_store::{FileState, Time};

use super::{Batch, Files, PathState};
use crate::disk::{Placed, Snapshot, open};
use crate::jail::Follow;
use crate::keep::Need;

/// A file's content, with its length.
pub struct Content<'a> {
    pub length: u64,
    pub bytes: Box<dyn Read + 'a>,
}

impl From<Vec<u8>> for Content<'_> {
    fn from(bytes: Vec<u8>) -> Self {
        Self { length: bytes.len() as u64, bytes: Box::new(Cursor::new(bytes)) }
    }
}

impl PathState {
    pub fn state(&self) -> Option<FileState> {
        if let Self::File { state, .. } = self { Some(state.portable()) } else { None }
    }
}

impl Files {
    /// A file's state in the journal, or else on disk, where it may be ignored. It fails for an unreadable file.
    pub fn state_at(&self, path: &str) -> Result<Option<FileState>> {
        let root = self.jail.dir()?;
        let state = match self.store.read(|db| db.known_file(self.id, path))? {
            Some(known) => Some(known.state),
            None if self.jail.require_reachable(path).is_ok() => {
                self.recorder.snapshot(&root, path)?.map(|file| file.state)
            }
            None => None,
        };
        Ok(state.map(FileState::portable))
    }

    /// A file as it is now, if there is one. Past `max_file_bytes` it is read as it is consumed.
    pub fn export(&self, path: &str) -> Result<Option<(FileState, Content<'static>)>> {
        let Some(Snapshot { state, bytes, metadata, .. }) = self.reachable_snapshot(path)? else {
            return Ok(None);
        };
        let content = match bytes {
            Some(bytes) => bytes.into(),
            None => {
                let file = open(&self.jail.dir()?, path).about(path)?;
                Content { length: metadata.len(), bytes: Box::new(file.take(metadata.len())) }
            }
        };
        Ok(Some((state.portable(), content)))
    }
}

impl Batch<'_> {
    /// Has these files recorded and their bytes stored, as they must be before they are changed.
    pub fn preserve_all(&self, paths: &[&str]) -> Result<()> {
        let mut reachable = paths.to_vec();
        reachable.retain(|path| self.files.jail.require_reachable(path).is_ok());
        for path in &reachable {
            self.claim(path);
        }
        let mut rest = reachable.as_slice();
        while !rest.is_empty() {
            let lock = self.lock()?;
            lock.preserve(&lock.next_batch(&mut rest))?;
        }
        Ok(())
    }

    /// Makes `path` hold `new`, or nothing, if it holds what is `expected`, and says whether it did.
    ///
    /// The caller preserves the file before and records it after, so that a move is seen as one.
    pub fn put(&self, path: &str, expected: Option<FileState>, new: Option<(u32, Content)>) -> Result<bool> {
        let lock = self.lock()?;
        let disk = lock.disk();
        let mut file = lock.reachable_snapshot(path)?;
        if file.as_ref().map(|file| file.state.portable()) != expected {
            return Ok(false);
        }
        if let Some(file) = &file {
            // The caller records the change, which takes the spare.
            lock.protect_known(&Author::sidebench(), path, file.metadata.len(), Need::Removal)?;
        }
        let Some((mode, mut content)) = new else {
            if file.is_some() {
                disk.remove(path, false).about(path)?;
            }
            self.remove_new_folders(path, Time(0));
            return Ok(true);
        };
        let is_symlink = mode & 0o170_000 == 0o120_000;
        disk.remove_empty_tree(path).map_err(|_| {
            Error::new(Code::AlreadyExists, format!("{path} is a folder"), "Move the folder away.")
        })?;
        let limit = lock.settings.max_file_bytes as u64;
        if !is_symlink && (content.length > limit || file.as_ref().is_some_and(|file| file.bytes.is_none())) {
            let placed =
                disk.copy_into(path, file.as_ref(), &mut content.bytes, content.length, mode).about(path)?;
            return Ok(matches!(placed, Placed::Written));
        }
        let mut bytes = vec![0; content.length.min(limit) as usize];
        content.bytes.read_exact(&mut bytes).about(path)?;
        if file.take_if(|file| is_symlink || file.state.is_symlink()).is_some() {
            disk.remove(path, false).about(path)?;
        }
        let placed = match &file {
            None if is_symlink => disk.create_symlink(path, &bytes).map(|()| Placed::Written).about(path)?,
            None => disk.create(path, &bytes, Some(mode & 0o777)).about(path)?,
            Some(file) if file.bytes.as_ref() == Some(&bytes) => Placed::Written,
            Some(file) => {
                let placed =
                    lock.place(&self.files.jail.resolve(path, Follow::Folders)?, Some(file), &bytes)?;
                lock.end_write(path).map(|()| placed)?
            }
        };
        if let Placed::Raced(displaced) = placed {
            return lock.record_displaced(path, file.as_ref(), displaced).map(|()| false);
        }
        if file.is_some_and(|file| file.state.mode & 0o777 != mode & 0o777) {
            disk.set_mode(path, mode & 0o777).about(path)?;
        }
        Ok(true)
    }

    /// Never replaces what is at `to`.
    pub fn rename(&self, from: &str, to: &str) -> Result<()> {
        self.files.jail.require_reachable(to)?;
        self.lock()?.disk().rename(from, to).about(to)?;
        self.remove_new_folders(from, Time(0));
        Ok(())
    }

    /// Records what has been put. With no `evidence`, it counts as found on disk, as any program's write does.
    pub fn record(&self, paths: &BTreeSet<String>, cause: Cause, evidence: Option<Evidence>) -> Result<()> {
        let recorder = &self.files.recorder;
        recorder.record(paths, &recorder.own_pass(cause, evidence))
    }
}
