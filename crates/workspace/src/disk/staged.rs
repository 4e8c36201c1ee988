//! New content that is written beside its place first, and then trades places with the file that is there.
#![expect(clippy::disallowed_methods, reason = "writes workspace files, as `write` does")]

use std::fs::{File, Permissions};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::PermissionsExt;

use cap_std::fs::{Dir, Metadata, MetadataExt, OpenOptions, OpenOptionsExt};
use rustix::fs::{RenameFlags, renameat_with};
use rustix::io::Errno;
use sidebench_store::{FileState, Version};
use xattr::FileExt as _;

use super::snapshot::{Snapshot, stat};
use super::sync::is_unsupported;
use super::write::rename_new;
use super::{Disk, Placed};
use crate::jail::{join, or_dot, split};

/// A temporary file. Whatever has its name is removed with this value.
pub(crate) struct Staged<'a> {
    root: &'a Dir,
    path: String,
    /// The inode of the file whose attributes it has.
    replaces: Option<u64>,
}

/// Where a staged file gets its mode.
pub(crate) enum Attributes<'a> {
    /// From the file that it replaces, with that file's owner and extended attributes.
    Replaced(&'a Metadata),
    /// `None` leaves it to the umask.
    Mode(Option<u32>),
}

impl Staged<'_> {
    /// Another program, such as `git clean`, may have removed it.
    pub(crate) fn is_ready_for(&self, replaced: Option<&Snapshot>) -> bool {
        self.replaces == replaced.map(|file| file.metadata.ino()) && self.root.is_file(&self.path)
    }
}

impl Drop for Staged<'_> {
    fn drop(&mut self) {
        // If this fails, the next scan removes the file.
        let _ = self.root.remove_file(&self.path);
    }
}

impl<'a> Disk<'a> {
    /// Writes what `path` is to hold under the temporary `name`. The caller syncs the file before it is placed.
    pub(crate) fn stage(
        &self,
        path: &str,
        name: &str,
        (mut bytes, length): (impl Read, u64),
        attributes: Attributes,
    ) -> io::Result<(Staged<'a>, File)> {
        let (folder, replaces) = match attributes {
            Attributes::Replaced(file) => (split(path).0, Some(file.ino())),
            Attributes::Mode(_) => (self.nearest_folder(path)?, None),
        };
        let staged = Staged { root: self.root, path: join(folder, name), replaces };
        // Until it has its own mode, the file is for its owner alone.
        let mode = if matches!(attributes, Attributes::Mode(None)) { 0o666 } else { 0o600 };
        let create =
            || self.root.open_with(&staged.path, OpenOptions::new().write(true).create_new(true).mode(mode));
        let mut file = match create() {
            // A crash has left it.
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                self.root.remove_file(&staged.path).and_then(|()| create())
            }
            other => other,
        }?
        .into_std();
        if io::copy(&mut bytes, &mut file)? != length {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        match attributes {
            Attributes::Replaced(metadata) => self.copy_attributes(path, metadata, &file)?,
            Attributes::Mode(Some(mode)) => file.set_permissions(Permissions::from_mode(mode & 0o7777))?,
            Attributes::Mode(None) => {}
        }
        Ok((staged, file))
    }

    /// Removes what a crash left under the temporary `name` for `path`. A trade from the first of `states` to the
    /// second that was never confirmed is confirmed first.
    pub(crate) fn clear_staged(
        &self,
        path: &str,
        name: &str,
        states: Option<(FileState, FileState)>,
    ) -> io::Result<()> {
        let look = |path| Snapshot::take(self.root, path, self.max_bytes);
        let beside = join(split(path).0, name);
        if let Some((before, after)) = states
            && let Some(left) = look(&beside)?.and_then(|file| file.bytes)
            && let Some(placed) = look(path)?.filter(|file| file.state == after).and_then(|file| file.bytes)
            // Otherwise it is the new content itself, as far as that had been written.
            && !placed.starts_with(&left)
        {
            let aside = Staged { root: self.root, path: beside.clone(), replaces: None };
            self.confirm(&aside, path, before, after.version)?;
        }
        for end in path.match_indices('/').map(|(end, _)| end).chain([0]) {
            let _ = self.root.remove_file(join(&path[..end], name));
        }
        Ok(())
    }

    /// The folder of `path`, or the nearest above that exists. Folders are made only when the file is placed.
    fn nearest_folder<'p>(&self, path: &'p str) -> io::Result<&'p str> {
        let mut nearest = "";
        for (end, _) in path.match_indices('/') {
            if !stat(self.root, &path[..end])?.is_some_and(|found| found.is_dir()) {
                break;
            }
            nearest = &path[..end];
        }
        Ok(nearest)
    }

    fn copy_attributes(&self, path: &str, metadata: &Metadata, to: &File) -> io::Result<()> {
        // Not every file system has owners or extended attributes, and a user may not set them all.
        let _ = std::os::unix::fs::fchown(to, Some(metadata.uid()), Some(metadata.gid()));
        if let Ok(from) = super::open(self.root, path).map(cap_std::fs::File::into_std) {
            for attribute in from.list_xattr().into_iter().flatten() {
                if let Ok(Some(value)) = from.get_xattr(&attribute) {
                    let _ = to.set_xattr(&attribute, &value);
                }
            }
        }
        to.set_permissions(Permissions::from_mode(metadata.mode() & 0o7777))
    }

    /// Gives a staged file the name `path`, unless that is taken.
    pub(crate) fn place_new(&self, staged: &Staged, path: &str) -> io::Result<Placed> {
        let (staged_folder, staged_name) = split(&staged.path);
        let staged_folder = self.root.open_dir(or_dot(staged_folder))?;
        self.with_parents(path, |folder, name| match rename_new(&staged_folder, staged_name, folder, name) {
            Ok(()) => self.sync_folder_of(path).map(|()| Placed::Written),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(Placed::Raced(None)),
            Err(error) => Err(error),
        })
    }

    /// Puts a staged file in the place of whatever is at `path`.
    pub(super) fn place_over(&self, staged: &Staged, path: &str) -> io::Result<()> {
        self.with_parents(path, |folder, name| self.root.rename(&staged.path, folder, name))?;
        self.sync_folder_of(path)
    }

    /// Has a staged file and the one at `path` trade places. [`Self::confirm`] then checks the one that was pushed aside.
    pub(crate) fn trade(&self, staged: &Staged, path: &str) -> io::Result<Placed> {
        match self.exchange(staged, path) {
            Ok(()) => self.sync_folder_of(path)?,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Placed::Raced(None)),
            Err(error) if Errno::from_io_error(&error).is_some_and(is_unsupported) => {
                self.place_over(staged, path)?
            }
            Err(error) => return Err(error),
        }
        Ok(Placed::Written)
    }

    /// Takes a trade back if the file that it pushed aside is not what was `expected`.
    ///
    /// Call it after the folder's sync. That gives a program which had opened the old file the time to write to it.
    pub(crate) fn confirm(
        &self,
        staged: &Staged,
        path: &str,
        expected: FileState,
        written: Version,
    ) -> io::Result<Placed> {
        let look = || Snapshot::take(self.root, &staged.path, self.max_bytes).ok().flatten();
        // A file system that cannot exchange names leaves nothing to look at.
        if look().is_some_and(|aside| aside.state == expected) || stat(self.root, &staged.path)?.is_none() {
            return Ok(Placed::Written);
        }
        self.exchange(staged, path)?;
        Ok(Placed::Raced(look().filter(|seen| seen.state.version != written).map(Box::new)))
    }

    fn exchange(&self, staged: &Staged, path: &str) -> io::Result<()> {
        let (folder, name) = split(path);
        let folder = &self.root.open_dir(or_dot(folder))?;
        // With the names in this order, watchers hear last that `name` arrived. In the other order they take it for
        // gone, and an editor goes on showing the old text.
        Ok(renameat_with(folder, name, folder, split(&staged.path).1, RenameFlags::EXCHANGE)?)
    }
}
