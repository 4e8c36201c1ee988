//! Where a run's processes live, and the editors that open there.
//!
//! Every run outside `local` has a `worktree`. For a remote one, `remote` starts the `helper` on the far side,
//! speaks to it over one `pipe`, and mirrors the files. A `site` hides which of these it is.

mod capability;
mod catalog;
mod check;
mod connections;
mod containers;
mod environment;
mod executors;
#[doc(hidden)]
pub mod fuzz;
pub mod helper;
pub mod ide;
mod ignored_files;
mod leftovers;
mod pipe;
mod program;
mod python;
mod remote;
mod run_folder;
mod site;
mod worktree;

pub use capability::Capabilities;
pub use catalog::{ListedExecutor, find, list};
pub use check::{Checked, Wanted};
pub use environment::{own_environment, variables_for_copy};
pub use executors::{Executors, Host};
pub use program::{Environment, Program, Role, Started, TRACE_SOCKET, TRACE_TOKEN_VARIABLE};
pub use run_folder::SetUp;
pub use site::Site;
pub use worktree::NewWorktree;

/// Names a socket that leads to the daemon's API, on a machine that has no port for it.
pub const SOCKET_VARIABLE: &str = "SIDEBENCH_SOCKET";
/// Names the run's folder on that machine, where the daemon's name for it means nothing.
pub const FOLDER_VARIABLE: &str = "SIDEBENCH_FOLDER";
