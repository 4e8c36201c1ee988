//! One look at a file that the recorder does not follow. It may be huge, a folder, or have a name that is not UTF-8.

use std::io::{self, Read};
use std::os::unix::ffi::OsStringExt;

use cap_std::fs::{Dir, Metadata, MetadataExt};
use rustix::fs::{FileType, RawMode};
use serde::{Deserialize, Serialize};
use sidebench_store::{FileState, Time, Version, unescape_path};

use super::open;

/// Up to this size a file's version comes from its bytes, and past it from its size and time.
pub const SMALL_FILE_BYTES: u64 = 1 << 20;

/// The stat fields that tell whether a file is still the same. Linking or renaming it changes none of them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Identity {
    pub(crate) inode: u64,
    pub(crate) size: u64,
    pub(crate) mode: u32,
    /// Seconds and nanoseconds. Zero for a folder, which is the same whatever it holds.
    pub(crate) modified: (i64, i64),
    /// Tells a new file from a deleted one whose inode it got.
    pub(crate) born_at: Option<Time>,
}

impl Identity {
    pub(crate) fn of(metadata: &Metadata) -> Self {
        let is_folder = metadata.is_dir();
        Self {
            inode: metadata.ino(),
            size: if is_folder { 0 } else { metadata.len() },
            mode: metadata.mode(),
            modified: if is_folder { (0, 0) } else { (metadata.mtime(), metadata.mtime_nsec()) },
            born_at: metadata.created().ok().map(|born| born.into_std().into()),
        }
    }

    /// `None` unless a file, a symlink or a folder is there.
    pub(crate) fn at(root: &Dir, path: &str) -> Option<Self> {
        let metadata = root.symlink_metadata(unescape_path(path)).ok()?;
        (metadata.is_file() || metadata.is_symlink() || metadata.is_dir()).then(|| Self::of(&metadata))
    }

    /// Stands for a file of which only the size is known.
    pub(crate) fn unseen(size: u64) -> Self {
        Self { inode: 0, size, mode: 0o100_644, modified: (0, 0), born_at: None }
    }

    pub(crate) fn is_folder(self) -> bool {
        FileType::from_raw_mode(self.mode as RawMode) == FileType::Directory
    }

    pub(crate) fn is_symlink(self) -> bool {
        FileType::from_raw_mode(self.mode as RawMode) == FileType::Symlink
    }

    /// Whether it is the same file, even if that was written to in between.
    pub(crate) fn is_same_file(self, other: Self) -> bool {
        self.file() == other.file()
    }

    pub(crate) fn file(self) -> (u64, Option<Time>) {
        (self.inode, self.born_at)
    }

    pub(crate) fn modified_at(self) -> Time {
        Time(self.modified.0.saturating_mul(1000).saturating_add(self.modified.1 / 1_000_000))
    }

    /// A state that needs no reading.
    pub(crate) fn state_by_time(self) -> FileState {
        FileState {
            version: Version::of(format!("{} {:?}", self.size, self.modified).as_bytes()),
            mode: self.mode,
        }
    }

    /// The state of the file with this identity. `path` is that file, or a copy of it.
    pub(crate) fn state(self, folder: &Dir, path: &str) -> FileState {
        let is_read = !self.is_folder() && self.size <= SMALL_FILE_BYTES;
        match is_read.then(|| small_content(folder, path)) {
            Some(Ok(bytes)) => FileState { version: Version::of(&bytes), mode: self.mode },
            _ => self.state_by_time(),
        }
    }
}

/// A symlink's content is its target.
pub(crate) fn small_content(folder: &Dir, path: &str) -> io::Result<Vec<u8>> {
    let path = unescape_path(path);
    if let Ok(target) = folder.read_link_contents(&path) {
        return Ok(target.into_os_string().into_vec());
    }
    let mut bytes = Vec::new();
    open(folder, path)?.take(SMALL_FILE_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Whether a `.git` has what git needs to take it for a repository, and has not lost all its objects.
pub(crate) fn is_repository_at(root: &Dir, path: &str) -> bool {
    let folder = unescape_path(path);
    let has_objects = root.read_dir(folder.join("objects")).is_ok_and(|mut entries| entries.next().is_some());
    has_objects && root.exists(folder.join("HEAD")) && root.exists(folder.join("refs"))
}
