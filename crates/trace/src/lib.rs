//! Exact authorship on Linux. A run's processes are stopped before each call that may change a file, the journal is
//! told, and the call goes on as it was. This is bookkeeping and no sandbox: no call is ever refused or altered.
//!
//! `calls` says which calls those are, `paths` which files they mean, and `link` tells the journal by the `protocol`.

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
#[path = "linux/mod.rs"]
mod system;
#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
#[path = "elsewhere.rs"]
mod system;

mod protocol;

use std::path::PathBuf;

pub use protocol::{Answer, Missed, Request, Wire, is_of_the_stash};
pub use system::{
    Kept, ThreadLook, ThreadReader, Tracer, files_being_written, files_open_in_others,
    files_written_by_others, is_open_for_writing, keep, listen, may_remove_repository, obstacle,
};

/// Whose writes to report, and to whom.
#[derive(Debug, Clone)]
pub struct Order {
    pub socket: PathBuf,
    /// The workspace, free of symlinks.
    pub root: PathBuf,
    /// The workspace that `root` is a run's copy of. Writes there are reported over a connection of their own.
    pub original: Option<PathBuf>,
    /// Says which run it is. The agent of a `sidebench acp` has none, since it serves one run after another.
    pub token: Option<String>,
}
