//! A folder that a person and agents share. A [`Workspace`] is made of parts, each with its own state and locks.
//!
//! | Part | Does | Uses |
//! |---|---|---|
//! | `jail` | Resolves callers' paths | |
//! | `watcher` | Hears where the disk has changed | |
//! | [`tabs`] | Keeps the tabs and expanded folders | jail |
//! | [`git`] | Asks git | jail, watcher |
//! | `keep` | Copies the files that the journal does not hold, before they are destroyed | jail |
//! | `record` | Turns what differs on disk into changes | all of the above |
//! | [`files`] | Reads, saves, moves and deletes for callers | recorder, tabs, [`views`] |

mod caller;
mod disk;
pub mod files;
mod folder_id;
#[doc(hidden)]
pub mod fuzz;
pub mod git;
pub mod git_commands;
mod ignore_rules;
mod jail;
mod keep;
mod language;
mod open_workspaces;
mod record;
mod secrets;
mod spelling;
pub mod tabs;
pub mod trust;
pub mod views;
mod watcher;
mod workspace;

pub use caller::{PathRequest, Viewer, Writer};
pub use disk::{SMALL_FILE_BYTES, list_if_there, replace_file, state_of};
pub use jail::{INHERITED_RULES, is_in_vcs_dir};
pub use keep::{DATABASE_HEADER, database_names};
pub use open_workspaces::{OpenWorkspaces, WORKTREES, not_open};
pub use record::{
    Activity, CloseWatch, Extent, GitUpdated, Mirror, Progress, Recorder, RunningCommand, RunningEdit,
    SkippedStep, TracedRun, TreeUpdated, Urgency, WorkspaceUpdated,
};
pub use secrets::{is_about_secrets, is_secret};
pub use spelling::is_respelling;
pub use watcher::Backend;
pub use watcher::{Feed, FeedChanges, FeedWaker, RULE_NAMES, WatchMode};
pub use workspace::{Workspace, WorkspaceStatus};
