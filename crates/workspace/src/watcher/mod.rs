//! Has the operating system report which paths to look at.
//!
//! `inbox` sorts the system's notices as they come. The recorder takes them through `pending`, and other readers
//! through a `feed`.

mod feed;
mod inbox;
mod pending;
mod reach;
mod system;

pub use feed::{Feed, FeedChanges, FeedWaker, RULE_NAMES};
pub(crate) use inbox::Notices;
pub(crate) use pending::Task;
pub use reach::Backend;
pub use system::WatchMode;
pub(crate) use system::Watcher;
