//! Asks git about a workspace, through the user's own `git`, so that its settings, hooks and credentials apply.
//!
//! The operations that change a repository are in [`crate::git_commands`], since they also need the recorder.

mod baseline;
pub(crate) mod command;
mod entries;
mod feeds;
mod inherited_rules;
mod inspect;
mod kept_status;
mod listing;
mod listing_updates;
mod merging;
mod objects;
mod part;
mod reflog;
mod repository;
mod root;
mod stashes;
mod status;
mod status_updates;
pub mod submodules;
mod takings;
pub mod travelling_commits;
mod trees;
mod unstage;
pub mod worktree;

pub(crate) use baseline::HeadObjects;
pub use command::enclosing_repository;
pub use entries::GitState;
pub use entries::GitStatus;
pub(crate) use inherited_rules::seen_from;
pub use inspect::{Hunks, HunksRequest, ShowRequest, Shown};
pub use listing::{Listing, Paths};
pub(crate) use objects::{Blobs, with_crlf};
pub use part::Git;
pub(crate) use reflog::GitNews;
pub use repository::Repository;
pub(crate) use root::GitRoot;
pub(crate) use status::read_record;
pub use takings::{IgnoredFile, TakenFiles};
pub(crate) use trees::{Chains, Link, TreeContent};
