//! The workspace as it was at an earlier moment: going back to it, comparing with it, and reading a file of it.

mod compare;
mod files;
mod moment;
mod read;
mod rewind;

pub(crate) use compare::net_change_since;
pub(crate) use moment::Moment;
pub use read::{FileAt, FileAtRequest, read_at};
pub use rewind::{RewindRequest, rewind};
