//! What /proc shows of traced processes: whether a call has been made, and which files are still open.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use sidebench_attribution::traced::{Progress, Thread};

use super::calls::shape_of;

/// The kernel shares a thread's time out between user and system by sampling, so one more tick proves nothing.
const SURE_USER_TICKS: u64 = 2;

pub fn is_git(thread: u32) -> bool {
    read_entry(thread, "comm") == "git\n"
}

/// `git clean -ff` removes nested repositories.
pub(super) fn is_git_clean(thread: u32) -> bool {
    read_entry(thread, "cmdline").split('\0').any(|word| word == "clean")
}

/// Reads the counters of a thread whose call is stopped by the filter.
pub fn stopped_thread(id: u32) -> Thread {
    let (state, mut thread) = read_counters(id);
    // The thread has yet to fall asleep in the call.
    if state == Some('R') {
        thread.sleeps += 1;
    }
    thread
}

/// Compares a thread with how it was while its call was stopped.
pub fn progress_of(stopped: Thread) -> Progress {
    let (state, now) = read_counters(stopped.id);
    if matches!(state, None | Some('Z' | 'X'))
        || now.reads_and_writes > stopped.reads_and_writes
        || now.user_ticks >= stopped.user_ticks + SURE_USER_TICKS
    {
        return Progress::Past;
    }
    // In state D, the thread may be waiting for the disk in the middle of the call.
    if now.sleeps <= stopped.sleeps || state == Some('D') {
        return Progress::InCall;
    }
    // Under Yama only an ancestor may read which call it sleeps in, and the daemon is not always one.
    match read_entry(stopped.id, "syscall").split(' ').next().and_then(|number| number.parse().ok()) {
        Some(number) if shape_of(number).is_none() => Progress::Past,
        _ => Progress::Slept,
    }
}

/// Also gives the thread's state, which is `None` if it is gone.
fn read_counters(id: u32) -> (Option<char>, Thread) {
    let lines = read_entry(id, "status") + &read_entry(id, "io");
    let field = |name| lines.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
    let count = |name| field(name).and_then(|count| count.parse().ok()).unwrap_or(0);
    // The user time is the twelfth field after the command's name, which may hold spaces.
    let stat = read_entry(id, "stat");
    let user_ticks = stat.rsplit_once(") ").and_then(|(_, fields)| fields.split(' ').nth(11)?.parse().ok());
    let thread = Thread {
        id,
        sleeps: count("voluntary_ctxt_switches:"),
        reads_and_writes: count("syscr:") + count("syscw:"),
        user_ticks: user_ticks.unwrap_or(0),
    };
    (field("State:").and_then(|state| state.chars().next()), thread)
}

fn read_entry(thread: u32, name: &str) -> String {
    fs::read_to_string(format!("/proc/{thread}/task/{thread}/{name}")).unwrap_or_default()
}

/// The files that the processes beneath a tracer have open for writing.
pub fn files_being_written(tracer: i32) -> HashSet<PathBuf> {
    let mut files = HashSet::new();
    let mut unvisited = children(tracer);
    while let Some(pid) = unvisited.pop() {
        // In this order, a file that a process hands to a new child is seen in one of the two.
        files.extend(open_for_writing(pid));
        unvisited.extend(children(pid));
    }
    files
}

/// The files that programs have open for writing, other than this one and those beneath a tracer.
pub fn files_written_by_others(tracer: i32) -> HashSet<PathBuf> {
    let mut traced = vec![tracer];
    let mut visited = 0;
    while let Some(pid) = traced.get(visited).copied() {
        traced.extend(children(pid));
        visited += 1;
    }
    other_processes().filter(|pid| !traced.contains(pid)).flat_map(open_for_writing).collect()
}

/// The files that programs other than this one have open.
pub fn files_open_in_others() -> HashSet<PathBuf> {
    other_processes().flat_map(descriptors).filter_map(|link| fs::read_link(link.path()).ok()).collect()
}

fn other_processes() -> impl Iterator<Item = i32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let all = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    all.filter(|pid| *pid != std::process::id().cast_signed())
}

fn descriptors(pid: i32) -> impl Iterator<Item = fs::DirEntry> {
    fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten()
}

/// A process's children. Listing all of the machine's processes would take many times as long.
fn children(pid: i32) -> Vec<i32> {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let lists: String =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    lists.split_whitespace().filter_map(|child| child.parse().ok()).collect()
}

pub(super) fn open_for_writing(pid: i32) -> Vec<PathBuf> {
    // Such a link's own mode shows how its file was opened.
    let writing =
        descriptors(pid).filter(|link| link.metadata().is_ok_and(|it| it.permissions().mode() & 0o200 != 0));
    writing.filter_map(|link| fs::read_link(link.path()).ok()).collect()
}
