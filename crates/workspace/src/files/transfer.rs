//! Whole files that come from another copy of the workspace, or go to one: any size, any content, symlinks too.

use std::collections::BTreeSet;
use std::io::{Cursor, Read};

use sidebench_error::{Code, Error, IoContext, Result};
use sidebench_store::{Credit, FileState, Time};

use super::{Looked, Turn};
use crate::Workspace;
use crate::disk::{Placed, Snapshot, open};
use crate::jail::Follow;
use crate::record::Pass;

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

impl Looked {
    pub fn state(&self) -> Option<FileState> {
        if let Self::File { state, .. } = self { Some(state.portable()) } else { None }
    }
}

impl Workspace {
    /// Takes the turn without catching up, which a mirror's own work must not set off.
    pub fn turn_as_it_is(&self) -> Result<Turn<'_>> {
        self.ledger().map(Turn)
    }

    /// As the journal has it, or else as it is on disk, where it may be ignored. It fails for an unreadable file.
    pub fn state_at(&self, path: &str) -> Result<Option<FileState>> {
        let ledger = self.ledger()?;
        let state = match ledger.known(path)? {
            Some(known) => Some(known.state),
            None if ledger.is_reachable(path) => ledger.snapshot(path)?.map(|file| file.state),
            None => None,
        };
        Ok(state.map(FileState::portable))
    }

    /// A file as it is now, if there is one. Past `max_file_bytes` it is read as it is consumed.
    pub fn export(&self, path: &str) -> Result<Option<(FileState, Content<'static>)>> {
        let ledger = self.ledger()?;
        let Some(Snapshot { state, bytes, metadata, .. }) = ledger.reachable_snapshot(path)? else {
            return Ok(None);
        };
        let content = match bytes {
            Some(bytes) => bytes.into(),
            None => {
                let file = open(&ledger.root, path).about(path)?;
                Content { length: metadata.len(), bytes: Box::new(file.take(metadata.len())) }
            }
        };
        Ok(Some((state.portable(), content)))
    }
}

impl Turn<'_> {
    /// Has these files recorded and their bytes stored, as they must be before they are changed.
    pub fn secure_all(&self, paths: &[&str]) -> Result<()> {
        let reachable: Vec<&str> = paths.iter().copied().filter(|path| self.0.is_reachable(path)).collect();
        let mut rest = reachable.as_slice();
        while !rest.is_empty() {
            self.0.secure_all(&self.0.next_batch(&mut rest))?;
        }
        Ok(())
    }

    /// Makes `path` hold `new`, or nothing, if it holds what is `expected`, and says whether it did.
    ///
    /// The caller secures it before and records it after, so that a move is seen as one.
    pub fn put(&self, path: &str, expected: Option<FileState>, new: Option<(u32, Content)>) -> Result<bool> {
        let (ledger, disk) = (&self.0, self.0.disk());
        let mut file = ledger.reachable_snapshot(path)?;
        if file.as_ref().map(|file| file.state.portable()) != expected {
            return Ok(false);
        }
        let Some((mode, mut content)) = new else {
            file.iter().try_for_each(|_| disk.remove(path, false)).about(path)?;
            self.remove_new_folders(path, Time(0));
            return Ok(true);
        };
        let is_symlink = mode & 0o170_000 == 0o120_000;
        disk.remove_empty_tree(path).map_err(|_| {
            Error::new(Code::AlreadyExists, format!("{path} is a folder"), "Move the folder away.")
        })?;
        let limit = ledger.settings.max_file_bytes as u64;
        if !is_symlink && (content.length > limit || file.as_ref().is_some_and(|file| file.bytes.is_none())) {
            let placed =
                disk.pour(path, file.as_ref(), &mut content.bytes, content.length, mode).about(path)?;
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
                let placed = ledger.place(
                    &ledger.workspace.jail.resolve(path, Follow::Folders)?,
                    Some(file),
                    &bytes,
                )?;
                ledger.end_write(path).map(|()| placed)?
            }
        };
        if let Placed::Raced(displaced) = placed {
            return ledger.record_displaced(path, file.as_ref(), displaced).map(|()| false);
        }
        if file.is_some_and(|file| file.state.mode & 0o777 != mode & 0o777) {
            disk.set_mode(path, mode & 0o777).about(path)?;
        }
        Ok(true)
    }

    /// Never replaces what is at `to`.
    pub fn rename(&self, from: &str, to: &str) -> Result<()> {
        self.0.reachable_snapshot(to)?;
        self.0.disk().rename(from, to).about(to)?;
        self.remove_new_folders(from, Time(0));
        Ok(())
    }

    /// Records what has been put. With no `credit`, it counts as found on disk, as any program's write does.
    pub fn record(&self, paths: &BTreeSet<String>, credit: Option<Credit>) -> Result<()> {
        let workspace = self.0.workspace;
        let found = workspace.pass();
        let pass = Pass {
            credit: credit.unwrap_or(found.credit),
            takes_ignored: true,
            commands_since: None,
            ..found
        };
        workspace.record(paths, &pass)
    }
}
