//! What /proc shows of the files that processes have open.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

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
