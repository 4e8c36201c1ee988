//! A folder that a person and agents share: the jail, guarded writes, the watcher, tabs and git.
//!
//! `files` and `git` hold the operations. `disk` reads and writes bytes, and `record` turns what
//! differs on disk into changes.

mod caller;
mod disk;
mod feed;
pub mod files;
mod folder;
#[doc(hidden)]
pub mod fuzz;
pub mod git;
mod jail;
mod listing;
mod mirror;
mod open_workspaces;
mod record;
pub mod trust;
mod workspace;

pub use caller::{Viewer, Writer};
pub use disk::{list_if_there, replace_file, state_of};
pub use feed::{Bell, Feed, News, RULE_NAMES};
pub use git::INHERITED_RULES;
pub use jail::is_in_vcs_dir;
pub use listing::{Listing, Paths};
pub use mirror::Urgency;
pub use open_workspaces::{OpenWorkspaces, WORKTREES, WorkspaceUpdated, not_open};
pub use record::{
    GitUpdated, RunningCommand, RunningEdit, Traced, Tracee, TreeUpdated, Vigil, WatchMode, is_secret,
};
pub use workspace::{Progress, Workspace, WorkspaceStatus};
