//! Tracing by a seccomp filter with a listener, which needs no privilege.

mod calls;
mod keeper;
mod kernel;
mod link;
mod paths;
mod socket;
mod tracer;

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

pub use keeper::{Kept, keep};
pub use socket::listen;
pub use tracer::{Tracer, obstacle};

/// The files that the processes beneath a tracer have open for writing.
pub fn files_being_written(tracer: i32) -> HashSet<PathBuf> {
    sidebench_process::descendants(tracer).into_iter().flat_map(open_for_writing).collect()
}

fn open_for_writing(pid: i32) -> Vec<PathBuf> {
    let links = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    // Such a link's own mode shows how its file was opened.
    let writing = links.filter(|link| link.metadata().is_ok_and(|it| it.permissions().mode() & 0o200 != 0));
    writing.filter_map(|link| fs::read_link(link.path()).ok()).collect()
}
