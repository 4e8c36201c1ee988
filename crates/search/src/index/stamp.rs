//! How a file is known to be as it was when it was indexed.

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use rustix::fs::{Mode, OFlags};
use xxhash_rust::xxh3::xxh3_64;

/// A second write within one tick of the file system's clock can leave the stamp as it was.
const FINE_TICK: Duration = Duration::from_millis(100);
const COARSE_TICK: Duration = Duration::from_secs(2);

/// A hash of the stat fields that any write changes.
pub(crate) fn stamp(file: &Metadata) -> u64 {
    let length = file.len().cast_signed();
    let inode = file.ino().cast_signed();
    let fields = [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec(), length, inode];
    xxh3_64(fields.map(i64::to_le_bytes).as_flattened())
}

/// From this time on, a write is sure to change the stamp.
pub(super) fn trusted_from(file: &Metadata) -> SystemTime {
    let changed = Duration::new(file.ctime().max(0).cast_unsigned(), file.ctime_nsec() as u32);
    SystemTime::UNIX_EPOCH + changed + if file.ctime_nsec() == 0 { COARSE_TICK } else { FINE_TICK }
}

/// Opens a regular file. A symlink or a FIFO may just have taken its place.
pub(crate) fn open(path: &Path) -> io::Result<File> {
    Ok(rustix::fs::open(
        path,
        OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC,
        Mode::empty(),
    )?
    .into())
}
