//! Bytes on disk. Nothing here knows about authors, guards or the database.

mod elsewhere;
mod put_back;
mod snapshot;
mod staged;
mod sync;
mod unwatched;
mod walk;
mod write;

pub use elsewhere::replace_file;
pub use snapshot::state_of;
pub(crate) use snapshot::{FULLY_HASHED_BYTES, Snapshot, open, read_beginning, stamp, stat};
pub(crate) use staged::{Attributes, Staged};
pub(crate) use sync::{UnsyncedFolders, sync_files};
pub use unwatched::SMALL_FILE_BYTES;
pub(crate) use unwatched::{Identity, is_repository_at, small_content};
pub use walk::list_if_there;
pub(crate) use walk::{Visit, list, walk};
pub(crate) use write::{Disk, Placed, is_read_only};
