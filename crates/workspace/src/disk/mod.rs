//! Bytes on disk. Nothing here knows about authors, guards or the database.

mod elsewhere;
mod snapshot;
mod walk;
mod write;

pub use elsewhere::replace_file;
pub use snapshot::state_of;
pub(crate) use snapshot::{Snapshot, open, read_beginning, stamp, stat};
pub use walk::list_if_there;
pub(crate) use walk::{Visit, list, walk};
pub(crate) use write::{Disk, Placed, is_read_only};
