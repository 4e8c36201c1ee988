//! With `put_back`, the only code that changes a workspace's files. Clippy forbids these calls everywhere else.
#![expect(clippy::disallowed_methods, reason = "the one place that writes workspace files")]

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, PermissionsExt};

use cap_std::fs::{Dir, Metadata, MetadataExt, OpenOptions, OpenOptionsExt};
use rustix::fs::{Access, AtFlags, RenameFlags, accessat, renameat_with};
use rustix::io::Errno;
use xattr::FileExt as _;

use super::snapshot::{Snapshot, stat};
use crate::jail::{or_dot, split};

pub(crate) struct Disk<'a> {
    pub(crate) root: &'a Dir,
    /// The one name that this daemon uses for a file being saved, so leftovers cannot pile up.
    pub(crate) temp_name: &'a str,
    pub(crate) max_bytes: usize,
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
        self.with_parents(path, |folder, name| {
            self.write_temp(folder, bytes, bytes.len() as u64, None)?;
            mode.map_or(Ok(()), |mode| set_mode(folder, self.temp_name, mode))?;
            match rename_new(folder, self.temp_name, folder, name) {
                Ok(()) => sync(folder).map(|()| Placed::Written),
                Err(error) => {
                    folder.remove_file(self.temp_name)?;
                    if error.kind() == ErrorKind::AlreadyExists {
                        Ok(Placed::Raced(None))
                    } else {
                        Err(error)
                    }
                }
            }
        })
    }

    /// Atomically replaces a file, if it is still what `expected` saw.
    ///
    /// The new file and the old trade places, so the one that was pushed aside can be checked after the fact.
    pub(crate) fn replace(&self, path: &str, expected: &Snapshot, bytes: &[u8]) -> io::Result<Placed> {
        let (folder, name) = split(path);
        let folder = &self.root.open_dir(or_dot(folder))?;
        let temp = self.temp_name;
        let look = |name| Snapshot::take(folder, name, self.max_bytes).ok().flatten();
        let is_unchanged = |name| look(name).is_some_and(|seen| seen.state == expected.state);
        // With the names in this order, watchers hear last that `name` arrived. In the other order they take it for
        // gone, and an editor goes on showing the old text.
        let trade = || renameat_with(folder, name, folder, temp, RenameFlags::EXCHANGE);

        self.write_temp(folder, bytes, bytes.len() as u64, Some((name, &expected.metadata)))?;
        let placed = match is_unchanged(name).then(trade) {
            // The second look is for a program that had opened the old file, and wrote to it just after.
            Some(Ok(())) if is_unchanged(temp) && sync(folder).map(|()| is_unchanged(temp))? => {
                Placed::Written
            }
            Some(Ok(())) => {
                trade()?;
                Placed::Raced(look(temp).filter(|seen| seen.bytes.as_deref() != Some(bytes)).map(Box::new))
            }
            None | Some(Err(Errno::NOENT)) => Placed::Raced(None),
            Some(Err(errno)) => {
                let renamed =
                    if is_unsupported(errno) { folder.rename(temp, folder, name) } else { Err(errno.into()) };
                self.remove_temp(folder)?;
                return renamed.and_then(|()| sync(folder)).map(|()| Placed::Written);
            }
        };
        self.remove_temp(folder)?;
        Ok(placed)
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
        self.with_parents(path, |folder, name| {
            self.write_temp(folder, bytes, length, None)?;
            let placed = set_mode(folder, self.temp_name, mode & 0o777).and_then(|()| {
                if Snapshot::take(folder, name, self.max_bytes)?.map(|now| now.state)
                    != expected.map(|expected| expected.state)
                {
                    return Ok(Placed::Raced(None));
                }
                folder
                    .rename(self.temp_name, folder, name)
                    .and_then(|()| sync(folder))
                    .map(|()| Placed::Written)
            });
            self.remove_temp(folder).and(placed)
        })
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
        written.and_then(|()| file.sync_all()).map(|()| Placed::Written)
    }

    pub(crate) fn create_symlink(&self, path: &str, target: &[u8]) -> io::Result<()> {
        self.with_parents(path, |folder, name| {
            folder.symlink_contents(OsStr::from_bytes(target), name).and_then(|()| sync(folder))
        })
    }

    pub(crate) fn set_mode(&self, path: &str, mode: u32) -> io::Result<()> {
        set_mode(self.root, path, mode)
    }

    pub(crate) fn create_folder(&self, path: &str) -> io::Result<()> {
        self.with_parents(path, |folder, name| folder.create_dir(name).and_then(|()| sync(folder)))
    }

    /// Never replaces what is at `to`.
    pub(crate) fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        let (from_folder, from_name) = split(from);
        let from_folder = self.root.open_dir(or_dot(from_folder))?;
        self.with_parents(to, |folder, name| {
            rename_new(&from_folder, from_name, folder, name)?;
            sync(folder).and_then(|()| sync(&from_folder))
        })
    }

    pub(crate) fn remove(&self, path: &str, recursive: bool) -> io::Result<()> {
        match stat(self.root, path)? {
            Some(metadata) if metadata.is_dir() && recursive => self.root.remove_dir_all(path)?,
            Some(metadata) if metadata.is_dir() => self.root.remove_dir(path)?,
            _ => self.root.remove_file(path)?,
        }
        sync(&self.root.open_dir(or_dot(split(path).0))?)
    }

    /// Removes a file, if it is still what `expected` saw.
    pub(crate) fn remove_if_unchanged(&self, path: &str, expected: &Snapshot) -> io::Result<Placed> {
        let current = Snapshot::take(self.root, path, self.max_bytes)?;
        if current.is_none_or(|file| file.state != expected.state) {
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

    /// Removes what a crash during a save left in `folder`.
    pub(crate) fn remove_temp(&self, folder: &Dir) -> io::Result<()> {
        folder.remove_file(self.temp_name).or_else(|error| match error.kind() {
            ErrorKind::NotFound => Ok(()),
            _ => Err(error),
        })
    }

    /// Writes the temporary file durably, with the attributes of the file `like` if there is one.
    fn write_temp(
        &self,
        folder: &Dir,
        mut bytes: impl Read,
        length: u64,
        like: Option<(&str, &Metadata)>,
    ) -> io::Result<()> {
        self.remove_temp(folder)?;
        let mode = if like.is_some() { 0o600 } else { 0o666 };
        let mut file = folder
            .open_with(self.temp_name, OpenOptions::new().write(true).create_new(true).mode(mode))?
            .into_std();
        let written = io::copy(&mut bytes, &mut file)
            .and_then(|copied| if copied == length { Ok(()) } else { Err(ErrorKind::UnexpectedEof.into()) })
            .and_then(|()| {
                like.map_or(Ok(()), |(name, metadata)| copy_attributes(folder, name, metadata, &file))
            })
            .and_then(|()| file.sync_all());
        if written.is_err() {
            self.remove_temp(folder)?;
        }
        written
    }

    /// Adds each folder that it makes to `made`, also when a later one fails.
    fn make_parents<'p>(&self, path: &'p str, made: &mut Vec<&'p str>) -> io::Result<()> {
        for (end, _) in path.match_indices('/') {
            let ancestor = &path[..end];
            if stat(self.root, ancestor)?.is_none() {
                self.root.create_dir(ancestor)?;
                made.push(ancestor);
                sync(&self.root.open_dir(or_dot(split(ancestor).0))?)?;
            }
        }
        Ok(())
    }

    /// Runs `act` in the folder of `path`. Folders that had to be made are removed again if it fails.
    fn with_parents<T>(&self, path: &str, act: impl FnOnce(&Dir, &str) -> io::Result<T>) -> io::Result<T> {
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

fn set_mode(folder: &Dir, path: &str, mode: u32) -> io::Result<()> {
    let file = folder.open(path)?.into_std();
    file.set_permissions(std::fs::Permissions::from_mode(mode & 0o7777)).and_then(|()| file.sync_all())
}

fn copy_attributes(folder: &Dir, name: &str, metadata: &Metadata, to: &File) -> io::Result<()> {
    // Not every file system has owners or extended attributes, and a user may not set them all.
    let _ = std::os::unix::fs::fchown(to, Some(metadata.uid()), Some(metadata.gid()));
    if let Ok(from) = folder.open(name).map(cap_std::fs::File::into_std) {
        for attribute in from.list_xattr().into_iter().flatten() {
            if let Ok(Some(value)) = from.get_xattr(&attribute) {
                let _ = to.set_xattr(&attribute, &value);
            }
        }
    }
    to.set_permissions(std::fs::Permissions::from_mode(metadata.mode() & 0o7777))
}

fn rename_new(from_folder: &Dir, from: &str, to_folder: &Dir, to: &str) -> io::Result<()> {
    match renameat_with(from_folder, from, to_folder, to, RenameFlags::NOREPLACE) {
        Err(errno) if is_unsupported(errno) => match stat(to_folder, to)? {
            Some(_) => Err(ErrorKind::AlreadyExists.into()),
            None => from_folder.rename(from, to_folder, to),
        },
        other => Ok(other?),
    }
}

/// Network file systems and WSL's Windows drives have only the plain rename.
fn is_unsupported(errno: Errno) -> bool {
    [Errno::INVAL, Errno::NOSYS, Errno::NOTSUP].contains(&errno)
}

pub(super) fn sync(folder: &Dir) -> io::Result<()> {
    match folder.open(".")?.sync_all() {
        Err(error) if Errno::from_io_error(&error).is_some_and(is_unsupported) => Ok(()),
        other => other,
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
        let disk = Disk { root: &root, temp_name: ".temp", max_bytes: 100 };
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
        let disk = Disk { root: &root, temp_name: ".temp", max_bytes: 100 };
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
