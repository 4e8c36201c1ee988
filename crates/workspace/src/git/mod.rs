//! Git as an overlay on a workspace, through the user's own `git`, so that hooks, signing and credentials work.

mod baseline;
mod changing;
mod command;
mod inherited_rules;
mod inspect;
mod kept_status;
mod objects;
mod reflog;
mod repository;
mod root;
mod status;
mod trees;
mod unstage;
pub mod worktree;

pub use inherited_rules::INHERITED_RULES;

pub(crate) use baseline::{HeadObjects, Tracked};
pub use changing::{
    CommitRequest, Committed, StageRequest, StashRequest, Stashed, SyncRequest, Synced, UndoCommitRequest,
    UndoneCommit,
};
pub use command::enclosing_repository;
pub(crate) use inherited_rules::seen_from;
pub use inspect::{Hunks, HunksRequest, ShowRequest, Shown};
pub(crate) use kept_status::KeptStatus;
pub(crate) use objects::{Blobs, with_crlf};
pub(crate) use reflog::GitNews;
pub use repository::Repository;
pub(crate) use root::GitRoot;
pub(crate) use status::read_record;
pub use status::{GitState, GitStatus};
pub(crate) use trees::{Chains, Link, TreeContent};
