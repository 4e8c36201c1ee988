//! One look at a file: its bytes, its version and the stat fields that tell when to look again.

use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::os::unix::ffi::OsStringExt;
use std::time::{Duration, SystemTime};

use cap_std::fs::{Dir, File, Metadata, MetadataExt, OpenOptions, OpenOptionsExt};
use rustix::fs::OFlags;
use sidebench_store::{FileState, KnownFile, Time, Version};

use crate::jail::or_dot;

/// Past this size, a file too large to edit gets its version from its size and its two ends.
pub(crate) const FULLY_HASHED_BYTES: u64 = 128 << 20;
const SAMPLE_BYTES: u64 = 1 << 20;
/// A write within one tick of a coarse file system clock can leave every stat field as it was.
const COARSEST_TICK: Duration = Duration::from_secs(2);

pub(crate) struct Snapshot {
    pub(crate) state: FileState,
    /// `None` for a file over the limit. A symlink's bytes are its target.
    pub(crate) bytes: Option<Vec<u8>>,
    pub(crate) metadata: Metadata,
    taken_at: Time,
}

impl Snapshot {
    /// `None` if there is no file or symlink at `path`.
    pub(crate) fn take(root: &Dir, path: &str, max_bytes: usize) -> io::Result<Option<Self>> {
        let taken_at = SystemTime::now().into();
        let looked = match stat(root, path)? {
            Some(metadata) if metadata.is_symlink() => root.read_link_contents(path).map(|target| {
                let bytes = target.into_os_string().into_vec();
                (Version::of(&bytes), Some(bytes), metadata)
            }),
            Some(metadata) if metadata.is_file() => read(root, path, max_bytes as u64),
            _ => return Ok(None),
        };
        Ok(present(looked)?.map(|(version, bytes, metadata)| Self {
            state: FileState { version, mode: metadata.mode() },
            bytes,
            metadata,
            taken_at,
        }))
    }

    /// A file that was just written, without reading it back.
    pub(crate) fn of_written(bytes: Vec<u8>, metadata: Metadata) -> Self {
        let state = FileState { version: Version::of(&bytes), mode: metadata.mode() };
        Self { state, bytes: Some(bytes), metadata, taken_at: Time(0) }
    }

    /// Unix seconds.
    pub(crate) fn mtime(&self) -> i64 {
        self.metadata.mtime()
    }

    /// When the file or its attributes last changed. Unlike mtime, no program can set it.
    pub(crate) fn changed_at(&self) -> Time {
        Time(
            self.metadata.ctime().saturating_mul(1000).saturating_add(self.metadata.ctime_nsec() / 1_000_000),
        )
    }

    pub(crate) fn to_known(&self, git_object: Option<Vec<u8>>) -> KnownFile {
        let settled = self.changed_at().plus(COARSEST_TICK) < self.taken_at;
        KnownFile { state: self.state, stamp: settled.then(|| stamp(&self.metadata)), git_object }
    }
}

/// The state that the journal would give a file, of a folder that need not be open as a workspace.
pub fn state_of(root: &Dir, path: &str, max_bytes: usize) -> io::Result<Option<FileState>> {
    Ok(Snapshot::take(root, path, max_bytes)?.map(|file| file.state))
}

/// Does not follow a final symlink. `None` if nothing is there.
pub(crate) fn stat(root: &Dir, path: &str) -> io::Result<Option<Metadata>> {
    present(root.symlink_metadata(or_dot(path)))
}

/// A hash of the stat fields that any write changes.
pub(crate) fn stamp(metadata: &Metadata) -> i64 {
    let mut hasher = blake3::Hasher::new();
    for time in [metadata.mtime(), metadata.mtime_nsec(), metadata.ctime(), metadata.ctime_nsec()] {
        hasher.update(&time.to_le_bytes());
    }
    let hash = hasher.update(&metadata.len().to_le_bytes()).update(&metadata.ino().to_le_bytes()).finalize();
    i64::from_le_bytes(std::array::from_fn(|at| hash.as_bytes()[at]))
}

pub(crate) fn read_beginning(root: &Dir, path: &str, count: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(root, path)?.take(count as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Opens a file without blocking, in case a FIFO has just taken its place.
pub(crate) fn open(root: &Dir, path: impl AsRef<std::path::Path>) -> io::Result<File> {
    root.open_with(path, OpenOptions::new().read(true).custom_flags(OFlags::NONBLOCK.bits().cast_signed()))
}

fn read(root: &Dir, path: &str, max_bytes: u64) -> io::Result<(Version, Option<Vec<u8>>, Metadata)> {
    let mut file = open(root, path)?;
    let metadata = file.metadata()?;
    let size = metadata.len();
    if size <= max_bytes {
        // One more than is expected, so that a single call reads it all.
        let mut bytes = vec![0; size as usize + 1];
        let count = (&file).read(&mut bytes)?;
        bytes.truncate(count);
        if count as u64 != size {
            (&file).take(max_bytes.saturating_add(1) - count as u64).read_to_end(&mut bytes)?;
        }
        if bytes.len() as u64 <= max_bytes {
            return Ok((Version::of(&bytes), Some(bytes), metadata));
        }
        file.rewind()?;
    }
    let mut hasher = blake3::Hasher::new();
    if size <= FULLY_HASHED_BYTES {
        hasher.update_reader((&file).take(FULLY_HASHED_BYTES))?;
    } else {
        hasher.update(&size.to_le_bytes()).update_reader((&file).take(SAMPLE_BYTES))?;
        file.seek(SeekFrom::Start(size - SAMPLE_BYTES))?;
        hasher.update_reader(file.take(SAMPLE_BYTES))?;
    }
    Ok((hasher.finalize().into(), None, metadata))
}

fn present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}
