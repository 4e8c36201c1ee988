//! Makes writes outlast a power cut, one at a time or many at once.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, ErrorKind};

use cap_std::fs::Dir;
use rustix::io::Errno;

use super::Disk;
use crate::jail::{or_dot, split};

/// The folders in which a group of writes has changed names. Each is synced once, at the group's end.
#[derive(Default)]
pub(crate) struct UnsyncedFolders(RefCell<Option<BTreeSet<String>>>);

impl UnsyncedFolders {
    /// Runs `write`, and only then syncs the folders in which it has changed names.
    pub(crate) fn sync_after<T>(&self, root: &Dir, write: impl FnOnce() -> T) -> (T, io::Result<()>) {
        self.0.replace(Some(BTreeSet::new()));
        let written = write();
        (written, sync_folders(root, self.0.take().unwrap_or_default()))
    }
}

impl Disk<'_> {
    pub(super) fn sync_folder_of(&self, path: &str) -> io::Result<()> {
        let folder = split(path).0;
        if let Some(unsynced) = self.unsynced
            && let Some(later) = &mut *unsynced.0.borrow_mut()
        {
            later.insert(folder.into());
            return Ok(());
        }
        sync_folder(&self.root.open_dir(or_dot(folder))?)
    }
}

fn sync_folders(root: &Dir, folders: BTreeSet<String>) -> io::Result<()> {
    for folder in folders {
        match root.open_dir(or_dot(&folder)) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
            opened => sync_folder(&opened?)?,
        }
    }
    Ok(())
}

pub(super) fn sync_folder(folder: &Dir) -> io::Result<()> {
    match sync_file(&folder.open(".")?.into_std()) {
        Err(error) if Errno::from_io_error(&error).is_some_and(is_unsupported) => Ok(()),
        other => other,
    }
}

pub(super) fn sync_file(file: &File) -> io::Result<()> {
    or_plain_sync(file.sync_all(), file)
}

/// On macOS a full sync is `F_FULLFSYNC`, which network shares do not have.
fn or_plain_sync(full: io::Result<()>, file: &File) -> io::Result<()> {
    match full.as_ref().err().and_then(Errno::from_io_error) {
        Some(errno) if is_unsupported(errno) || errno == Errno::NOTTY => Ok(rustix::fs::fsync(file)?),
        _ => full,
    }
}

/// Far quicker than syncing each file as it is written, since the disk gets all the writes at once.
pub(crate) fn sync_files(files: &[File]) -> io::Result<()> {
    let Some((last, others)) = files.split_last() else { return Ok(()) };
    // This advice starts the writing and does not wait for it.
    #[cfg(target_os = "linux")]
    for file in files {
        let _ = rustix::fs::fadvise(file, 0, None, rustix::fs::Advice::DontNeed);
    }
    // On macOS, only the last of these empties the drive's cache, and does so for all.
    for file in others {
        rustix::fs::fsync(file)?;
    }
    sync_file(last)
}

/// Network file systems and WSL's Windows drives lack some calls.
pub(super) fn is_unsupported(errno: Errno) -> bool {
    [Errno::INVAL, Errno::NOSYS, Errno::NOTSUP].contains(&errno)
}

#[test]
fn only_a_full_sync_that_is_unsupported_gives_way_to_a_plain_one() {
    let file = tempfile::tempfile().unwrap();
    let outcomes = [Errno::NOTSUP, Errno::NOTTY, Errno::IO, Errno::NOSPC]
        .map(|it| or_plain_sync(Err(it.into()), &file).is_ok());
    assert_eq!(outcomes, [true, true, false, false]);
}
