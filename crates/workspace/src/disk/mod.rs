//! Bytes on disk. Nothing here knows about authors, guards or the database.

mod snapshot;
mod write;

pub(crate) use snapshot::{Snapshot, read_beginning, stamp, stat};
pub(crate) use write::{Disk, Placed, is_read_only};
