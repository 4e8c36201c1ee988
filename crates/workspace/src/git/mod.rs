//! Asks git about a workspace, through the user's own `git`, so that its settings, hooks and credentials apply.
//!
//! The operations that change a repository are in [`crate::git_commands`], since they also need the recorder.

mod against_head;
mod baseline;
pub(crate) mod command;
mod entries;
mod feeds;
mod inherited_rules;
mod inspect;
mod kept_status;
mod line_history;
mod listing;
mod listing_updates;
mod merging;
mod objects;
mod part;
mod partial_commit;
mod reflog;
mod repository;
mod root;
mod staged;
mod stashes;
mod status;
mod status_updates;
pub mod submodules;
mod takings;
pub mod travelling_commits;
mod trees;
mod unstage;
pub mod worktree;

pub use against_head::{AgainstHead, GitEntry, SUBMODULE_MODE, SYMLINK_MODE, git_mode};
pub(crate) use baseline::HeadObjects;
pub use command::enclosing_repository;
pub use entries::GitState;
pub use entries::GitStatus;
pub(crate) use inherited_rules::seen_from;
pub use inspect::{Hunks, HunksRequest, ShowRequest, Shown};
pub use line_history::{CommittedFile, CommittedLine, LineCommit};
pub use listing::{Listing, Paths};
pub(crate) use objects::{Blobs, with_crlf};
pub use part::Git;
pub use partial_commit::{MadeCommit, NewContent, NewFile, PartialCommit};
pub(crate) use reflog::GitNews;
pub use repository::Repository;
pub(crate) use root::GitRoot;
pub use staged::Draft;
pub(crate) use status::read_record;
pub use takings::{IgnoredFile, TakenFiles};
pub(crate) use trees::{Chains, Link, TreeContent};

/// How many paths go into one command line.
const PATHS_AT_ONCE: usize = 200;
