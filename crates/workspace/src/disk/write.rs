//! With `staged` and `put_back`, the only code that changes a workspace's files. Clippy forbids these calls everywhere else.
#![expect(clippy::disallowed_methods, reason = "the one place that writes workspace files")]

use std::ffi::OsStr;
use std::io::{self, ErrorKind, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, PermissionsExt};

use cap_std::fs::{Dir, Metadata, MetadataExt, OpenOptions};
use rustix::fs::{Access, AtFlags, RenameFlags, accessat, renameat_with};
use sidebench_store::Version;

use super::snapshot::{Snapshot, stat};
use super::staged::{Attributes, Staged};
use super::sync::{UnsyncedFolders, is_unsupported, sync_file};
use crate::jail::{or_dot, split};
use crate::spelling::is_respelling;

pub(crate) struct Disk<'a> {
    pub(crate) root: &'a Dir,
    /// The one name that this daemon uses for a file being saved, so leftovers cannot pile up.
    pub(crate) temp_name: &'a str,
    pub(crate) max_bytes: usize,
    pub(crate) unsynced: Option<&'a UnsyncedFolders>,
}

pub(crate) enum Placed {
    Written,
    /// Another program got there first, and its file is in place. If yet another wrote while that
    /// was being put back, this holds what it wrote, which is no longer on disk.
    Raced(Option<Box<Snapshot>>),
}

/// A file whose mode lets nobody write counts as read-only even for root.
pub(crate) fn is_read_only(root: &Dir, path: &str, metadata: &Metadata) -> bool {
    metadata.mode() & 0o222 == 0 || !may_write(root, path)
}

fn may_write(root: &Dir, path: &str) -> bool {
    accessat(root, or_dot(path), Access::WRITE_OK, AtFlags::empty()).is_ok()
}

impl Disk<'_> {
    /// Whether replacing the file would lose its other names or its owner, or is not allowed.
    pub(crate) fn must_write_in_place(&self, path: &str, metadata: &Metadata) -> bool {
        let me = rustix::process::geteuid();
        metadata.nlink() > 1
            || !(me.is_root() || metadata.uid() == me.as_raw())
            || !may_write(self.root, split(path).0)
    }

    /// Creates a file that appears whole or not at all, and never replaces one.
    pub(crate) fn create(&self, path: &str, bytes: &[u8], mode: Option<u32>) -> io::Result<Placed> {
        self.place_new(&self.stage_one(path, (bytes, bytes.len() as u64), Attributes::Mode(mode))?, path)
    }

    /// Atomically replaces a file, if it is still what `expected` saw.
    pub(crate) fn replace(&self, path: &str, expected: &Snapshot, bytes: &[u8]) -> io::Result<Placed> {
        let staged =
            self.stage_one(path, (bytes, bytes.len() as u64), Attributes::Replaced(&expected.metadata))?;
        if !self.holds(path, Some(expected))? {
            return Ok(Placed::Raced(None));
        }
        match self.trade(&staged, path)? {
            Placed::Written => self.confirm(&staged, path, expected.state, Version::of(bytes)),
            raced => Ok(raced),
        }
    }

    /// Puts a file that is too large to hold in memory in the place of what `expected` saw.
    pub(crate) fn copy_into(
        &self,
        path: &str,
        expected: Option<&Snapshot>,
        bytes: impl Read,
        length: u64,
        mode: u32,
    ) -> io::Result<Placed> {
        let staged = self.stage_one(path, (bytes, length), Attributes::Mode(Some(mode & 0o777)))?;
        if !self.holds(path, expected)? {
            return Ok(Placed::Raced(None));
        }
        self.place_over(&staged, path).map(|()| Placed::Written)
    }

    fn holds(&self, path: &str, expected: Option<&Snapshot>) -> io::Result<bool> {
        let now = Snapshot::take(self.root, path, self.max_bytes)?;
        Ok(now.map(|file| file.state) == expected.map(|file| file.state))
    }

    fn stage_one(
        &self,
        path: &str,
        content: (impl Read, u64),
        attributes: Attributes,
    ) -> io::Result<Staged<'_>> {
        let (staged, file) = self.stage(path, self.temp_name, content, attributes)?;
        sync_file(&file).map(|()| staged)
    }

    /// Overwrites a file through its inode. A crash can leave a mix, so the caller logs the write first.
    pub(crate) fn overwrite(&self, path: &str, expected: &Snapshot, bytes: &[u8]) -> io::Result<Placed> {
        let file = self.root.open_with(path, OpenOptions::new().write(true))?.into_std();
        let current =
            Snapshot::take(self.root, path, self.max_bytes)?.filter(|seen| seen.state == expected.state);
        let Some(old) = current.and_then(|seen| seen.bytes) else { return Ok(Placed::Raced(None)) };
        // Growing comes first: on a full disk it fails before any old byte is touched.
        let (head, growth) = bytes.split_at(old.len().min(bytes.len()));
        let written = file
            .write_all_at(growth, head.len() as u64)
            .and_then(|()| file.write_all_at(head, 0))
            .and_then(|()| file.set_len(bytes.len() as u64));
        if written.is_err() {
            file.set_len(old.len() as u64).and_then(|()| file.write_all_at(&old, 0))?;
        }
        written.and_then(|()| sync_file(&file)).map(|()| Placed::Written)
    }

    pub(crate) fn create_symlink(&self, path: &str, target: &[u8]) -> io::Result<()> {
        self.with_parents(path, |folder, name| {
            folder.symlink_contents(OsStr::from_bytes(target), name).and_then(|()| self.sync_folder_of(path))
        })
    }

    pub(crate) fn set_mode(&self, path: &str, mode: u32) -> io::Result<()> {
        let file = self.root.open(path)?.into_std();
        file.set_permissions(std::fs::Permissions::from_mode(mode & 0o7777)).and_then(|()| sync_file(&file))
    }

    pub(crate) fn create_folder(&self, path: &str) -> io::Result<()> {
        self.with_parents(path, |folder, name| {
            folder.create_dir(name).and_then(|()| self.sync_folder_of(path))
        })
    }

    /// Never replaces what is at `to`.
    pub(crate) fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        if is_respelling(from, to) && stat(self.root, to)?.is_some() {
            // If the new name leads to the file itself, it is free once the file has stepped aside.
            let aside = format!("{from}.sidebench-swap");
            self.rename(from, &aside)?;
            return self.rename(&aside, to).or_else(|error| self.rename(&aside, from).and(Err(error)));
        }
        let (from_folder, from_name) = split(from);
        let from_folder = self.root.open_dir(or_dot(from_folder))?;
        self.with_parents(to, |folder, name| {
            rename_new(&from_folder, from_name, folder, name)?;
            self.sync_folder_of(to).and_then(|()| self.sync_folder_of(from))
        })
    }

    pub(crate) fn remove(&self, path: &str, recursive: bool) -> io::Result<()> {
        match stat(self.root, path)? {
            Some(metadata) if metadata.is_dir() && recursive => self.root.remove_dir_all(path)?,
            Some(metadata) if metadata.is_dir() => self.root.remove_dir(path)?,
            _ => self.root.remove_file(path)?,
        }
        self.sync_folder_of(path)
    }

    /// Removes a file, if it is still what `expected` saw.
    pub(crate) fn remove_if_unchanged(&self, path: &str, expected: &Snapshot) -> io::Result<Placed> {
        if !self.holds(path, Some(expected))? {
            return Ok(Placed::Raced(None));
        }
        self.remove(path, false).map(|()| Placed::Written)
    }

    /// Makes room for a file where a folder is, with nothing in it but folders.
    pub(crate) fn remove_empty_tree(&self, path: &str) -> io::Result<()> {
        if !stat(self.root, path)?.is_some_and(|found| found.is_dir()) {
            return Ok(());
        }
        for entry in self.root.read_dir(path)? {
            self.remove_empty_tree(&format!("{path}/{}", entry?.file_name().to_string_lossy()))?;
        }
        self.root.remove_dir(path)
    }

    /// Adds each folder that it makes to `made`, also when a later one fails.
    fn make_parents<'p>(&self, path: &'p str, made: &mut Vec<&'p str>) -> io::Result<()> {
        for (end, _) in path.match_indices('/') {
            let ancestor = &path[..end];
            if stat(self.root, ancestor)?.is_none() {
                self.root.create_dir(ancestor)?;
                made.push(ancestor);
                self.sync_folder_of(ancestor)?;
            }
        }
        Ok(())
    }

    /// Runs `act` in the folder of `path`. Folders that had to be made are removed again if it fails.
    pub(super) fn with_parents<T>(
        &self,
        path: &str,
        act: impl FnOnce(&Dir, &str) -> io::Result<T>,
    ) -> io::Result<T> {
        let (folder, name) = split(path);
        let mut made = Vec::new();
        let result =
            self.make_parents(path, &mut made).and_then(|()| act(&self.root.open_dir(or_dot(folder))?, name));
        if result.is_err() {
            for ancestor in made.iter().rev() {
                // The folder stays if another program has already put something there.
                let _ = self.root.remove_dir(ancestor);
            }
        }
        result
    }
}

pub(super) fn rename_new(from_folder: &Dir, from: &str, to_folder: &Dir, to: &str) -> io::Result<()> {
    match renameat_with(from_folder, from, to_folder, to, RenameFlags::NOREPLACE) {
        Err(errno) if is_unsupported(errno) => match stat(to_folder, to)? {
            Some(_) => Err(ErrorKind::AlreadyExists.into()),
            None => from_folder.rename(from, to_folder, to),
        },
        other => Ok(other?),
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// Looks at `f`, lets `intrude` change the folder, and then tries to write what was planned.
    fn after_intrusion(
        in_place: bool,
        intrude: impl FnOnce(&std::path::Path),
    ) -> (Placed, tempfile::TempDir) {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("f"), "old\n").unwrap();
        let root = Dir::open_ambient_dir(folder.path(), cap_std::ambient_authority()).unwrap();
        let disk = Disk { root: &root, temp_name: ".temp", max_bytes: 100, unsynced: None };
        let checked = Snapshot::take(&root, "f", 100).unwrap().unwrap();
        intrude(&folder.path().join("f"));
        let write = if in_place { Disk::overwrite } else { Disk::replace };
        let placed = write(&disk, "f", &checked, b"mine\n").unwrap();
        assert!(!folder.path().join(".temp").exists());
        (placed, folder)
    }

    #[test]
    fn a_write_after_the_check_is_left_in_place() {
        for in_place in [false, true] {
            let (placed, folder) = after_intrusion(in_place, |path| fs::write(path, "new\n").unwrap());
            assert!(matches!(placed, Placed::Raced(None)));
            assert_eq!(fs::read(folder.path().join("f")).unwrap(), b"new\n");
        }
    }

    #[test]
    fn a_file_is_removed_only_if_it_is_what_was_checked() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("f");
        fs::write(&file, "mine\n").unwrap();
        let root = Dir::open_ambient_dir(folder.path(), cap_std::ambient_authority()).unwrap();
        let disk = Disk { root: &root, temp_name: ".temp", max_bytes: 100, unsynced: None };
        let checked = Snapshot::take(&root, "f", 100).unwrap().unwrap();

        fs::write(&file, "mine\ntheirs\n").unwrap();
        assert!(matches!(disk.remove_if_unchanged("f", &checked).unwrap(), Placed::Raced(None)));
        assert_eq!(fs::read(&file).unwrap(), b"mine\ntheirs\n");

        fs::write(&file, "mine\n").unwrap();
        assert!(matches!(disk.remove_if_unchanged("f", &checked).unwrap(), Placed::Written));
        assert!(!file.exists());
    }

    #[test]
    fn a_file_deleted_after_the_check_is_not_made_again() {
        let (placed, folder) = after_intrusion(false, |path| fs::remove_file(path).unwrap());
        assert!(matches!(placed, Placed::Raced(None)));
        assert!(!folder.path().join("f").exists());
    }
}
