//! Puts a kept file, a folder or a repository back in the workspace. Each appears whole or not at all.
#![expect(clippy::disallowed_methods, reason = "writes workspace files, as `write` does")]

use std::ffi::OsStr;
use std::fs::Permissions;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use cap_std::fs::{Dir, MetadataExt, OpenOptions, OpenOptionsExt};
use sidebench_store::{FileState, unescape_path};

use super::sync::{sync_file, sync_folder};
use super::{Disk, Identity, Placed, small_content};
use crate::jail::{or_dot, split};

impl Disk<'_> {
    /// Makes `path` a copy of what `source` names in the folder `kept`, if it is still what is `expected`.
    ///
    /// Without a source, it makes an empty folder.
    pub(crate) fn put_back(
        &self,
        path: &str,
        expected: Option<Identity>,
        source: Option<(&Dir, &str)>,
        state: FileState,
    ) -> io::Result<Placed> {
        let folder = self.open_parent(path)?;
        let temp = self.temp_name;
        remove_entry(&folder, temp)?;
        let written = match source {
            None => make_folder(&folder, temp.as_ref(), state.mode),
            Some((kept, name)) if state.is_symlink() => {
                folder.symlink_contents(OsStr::from_bytes(&small_content(kept, name)?), temp)
            }
            Some((kept, name)) => copy_entry((kept, name.as_ref()), (&folder, temp.as_ref()), state.mode),
        };
        let placed = written.and_then(|()| {
            if Identity::at(self.root, path) != expected {
                return Ok(Placed::Raced(None));
            }
            if expected.is_some_and(Identity::is_folder) && split(path).1 == ".git" {
                // The caller has found that git cannot use what is left of it.
                folder.remove_dir_all(".git")?;
            } else if expected.is_some_and(Identity::is_folder) {
                self.remove_empty_tree(path)?;
            }
            folder.rename(temp, &folder, unescape_path(split(path).1))?;
            sync_folder(&folder).map(|()| Placed::Written)
        });
        remove_entry(&folder, temp).and(placed)
    }

    /// Removes a file or an empty folder that the recorder does not follow.
    pub(crate) fn remove_unwatched(&self, path: &str, is_folder: bool) -> io::Result<()> {
        let name = unescape_path(path);
        if is_folder { self.root.remove_dir(name) } else { self.root.remove_file(name) }?;
        sync_folder(&self.open_parent(path)?)
    }

    /// The caller has seen that nothing is at `to`.
    pub(crate) fn rename_unwatched(&self, from: &str, to: &str) -> io::Result<()> {
        let folder = self.open_parent(to)?;
        self.root.rename(unescape_path(from), &folder, unescape_path(split(to).1))?;
        sync_folder(&folder).and_then(|()| sync_folder(&self.open_parent(from)?))
    }

    fn open_parent(&self, path: &str) -> io::Result<Dir> {
        let folder = unescape_path(or_dot(split(path).0));
        self.root.create_dir_all(&folder)?;
        self.root.open_dir(folder)
    }
}

fn remove_entry(folder: &Dir, name: &str) -> io::Result<()> {
    match folder.symlink_metadata(name) {
        Ok(found) if found.is_dir() => folder.remove_dir_all(name),
        Ok(_) => folder.remove_file(name),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}

fn make_folder(parent: &Dir, name: &Path, mode: u32) -> io::Result<()> {
    parent.create_dir(name)?;
    parent.open(name)?.into_std().set_permissions(Permissions::from_mode(mode & 0o7777))
}

/// Copies a file with its time, or a folder with all that is in it.
fn copy_entry(
    (from_folder, from): (&Dir, &Path),
    (to_folder, to): (&Dir, &Path),
    mode: u32,
) -> io::Result<()> {
    let metadata = from_folder.symlink_metadata(from)?;
    if metadata.is_symlink() {
        return to_folder.symlink_contents(from_folder.read_link_contents(from)?, to);
    }
    if metadata.is_dir() {
        make_folder(to_folder, to, mode)?;
        let source = from_folder.open_dir(from)?;
        let target = to_folder.open_dir(to)?;
        for entry in source.entries()? {
            let entry = entry?;
            let name = entry.file_name();
            copy_entry((&source, name.as_ref()), (&target, name.as_ref()), entry.metadata()?.mode())?;
        }
        return sync_folder(&target);
    }
    // Until it has its own mode, the copy of a secret is for its owner alone.
    let mut copy =
        to_folder.open_with(to, OpenOptions::new().write(true).create_new(true).mode(0o600))?.into_std();
    io::copy(&mut from_folder.open(from)?.into_std(), &mut copy)?;
    copy.set_modified(metadata.modified()?.into_std())?;
    copy.set_permissions(Permissions::from_mode(mode & 0o7777))?;
    sync_file(&copy)
}
