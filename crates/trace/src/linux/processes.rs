//! What /proc shows of traced processes: whether a call has been made, and which files are still open.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

/// A thread as it was while its call was stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Caller {
    thread: u32,
    sleeps: u64,
    writes: u64,
}

impl Caller {
    pub fn stopped(thread: u32) -> Self {
        let (state, now) = Self::look(thread);
        // It has yet to fall asleep in the call.
        Self { sleeps: now.sleeps + u64::from(state == Some('R')), ..now }
    }

    pub fn is_git(self) -> bool {
        fs::read_to_string(format!("/proc/{}/comm", self.thread)).is_ok_and(|name| name == "git\n")
    }

    /// Whether it has surely made that call. While it sleeps in state D, it may be in the middle of it.
    pub fn has_gone_on(self) -> bool {
        match Self::look(self.thread) {
            (None | Some('Z' | 'X'), _) => true,
            (state, now) => now.writes > self.writes || now.sleeps > self.sleeps && state != Some('D'),
        }
    }

    fn look(thread: u32) -> (Option<char>, Self) {
        let [status, io] = ["status", "io"].map(|name| {
            fs::read_to_string(format!("/proc/{thread}/task/{thread}/{name}")).unwrap_or_default()
        });
        let field =
            |name| status.lines().chain(io.lines()).find_map(|line| line.strip_prefix(name)).map(str::trim);
        let count = |name| field(name).and_then(|count| count.parse().ok()).unwrap_or(0);
        let caller = Self { thread, sleeps: count("voluntary_ctxt_switches:"), writes: count("syscw:") };
        (field("State:").and_then(|state| state.chars().next()), caller)
    }
}

/// The files that the processes beneath a tracer have open for writing.
pub fn files_being_written(tracer: i32) -> HashSet<PathBuf> {
    let (mut files, mut unvisited) = (HashSet::new(), children(tracer));
    while let Some(pid) = unvisited.pop() {
        // In this order, a file that it hands to a new child is seen in one of them.
        files.extend(open_for_writing(pid));
        unvisited.extend(children(pid));
    }
    files
}

/// Listing all of the machine's processes would take many times as long.
fn children(pid: i32) -> Vec<i32> {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let lists: String =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    lists.split_whitespace().filter_map(|child| child.parse().ok()).collect()
}

pub(super) fn open_for_writing(pid: i32) -> Vec<PathBuf> {
    let links = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    // Such a link's own mode shows how its file was opened.
    let writing = links.filter(|link| link.metadata().is_ok_and(|it| it.permissions().mode() & 0o200 != 0));
    writing.filter_map(|link| fs::read_link(link.path()).ok()).collect()
}
