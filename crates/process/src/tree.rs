//! Looking at the machine's processes: who started whom, and when.

use std::collections::HashMap;

use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

/// A loop cannot occur, unless ids are reused while the parents are being read.
const DEEPEST: usize = 128;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Process {
    pub pid: i32,
    pub name: String,
    /// Its command line.
    pub words: Vec<String>,
    /// Unix seconds.
    pub started: i64,
    parent: Option<i32>,
}

fn look(which: ProcessesToUpdate, details: ProcessRefreshKind) -> Vec<Process> {
    let Ok(mut system) = System::new() else { return vec![] };
    system.refresh_processes_specifics(which, true, details.without_tasks());
    let living = system.processes().values().filter(|process| process.status() != ProcessStatus::Zombie);
    living.map(describe).collect()
}

fn describe(process: &sysinfo::Process) -> Process {
    Process {
        pid: process.pid().as_u32().cast_signed(),
        name: process.name().to_string_lossy().into_owned(),
        words: process.cmd().iter().map(|word| word.to_string_lossy().into_owned()).collect(),
        started: process.start_time().cast_signed(),
        parent: process.parent().map(|parent| parent.as_u32().cast_signed()),
    }
}

/// The living process with this id.
pub fn find(pid: i32) -> Option<Process> {
    let details = ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always);
    look(ProcessesToUpdate::Some(&[Pid::from_u32(u32::try_from(pid).ok()?)]), details).pop()
}

/// A process, its parent, and so on up.
pub fn lineage(pid: i32) -> Vec<Process> {
    std::iter::successors(find(pid), |process| find(process.parent?)).take(DEEPEST).collect()
}

pub(crate) fn descendants(pid: i32, spared: &[i32]) -> Vec<i32> {
    let mut children: HashMap<Option<i32>, Vec<i32>> = HashMap::new();
    let all = look(ProcessesToUpdate::All, ProcessRefreshKind::nothing());
    for process in all.into_iter().filter(|process| !spared.contains(&process.pid)) {
        children.entry(process.parent).or_default().push(process.pid);
    }
    let mut found = Vec::new();
    let mut parents = vec![pid];
    while let Some(parent) = parents.pop() {
        let own = children.remove(&Some(parent)).unwrap_or_default();
        found.extend(&own);
        parents.extend(own);
    }
    found
}
