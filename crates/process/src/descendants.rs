//! Keeps hold of all that this process starts, and ends it.

use std::collections::HashSet;
use std::time::{Duration, Instant};
use std::{io, thread};

use rustix::process::{Pid, Signal, getpid, kill_process};

use crate::tree::descendants;

const POLL: Duration = Duration::from_millis(20);

/// On Linux, orphans then become this process's children, so that none escapes by detaching.
pub fn adopt_orphans() -> io::Result<()> {
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(getpid()))?;
    Ok(())
}

/// Returns once none is left but `spared` and its own. Each has `grace` between SIGTERM and SIGKILL.
pub fn end_descendants(spared: Option<i32>, grace: Duration) {
    let (started, mut asked) = (Instant::now(), HashSet::new());
    loop {
        let left = descendants(getpid().as_raw_pid(), spared);
        if left.is_empty() {
            break;
        }
        // A signal fails only for a process that has just ended.
        for pid in left.into_iter().filter_map(Pid::from_raw) {
            if started.elapsed() >= grace {
                let _ = kill_process(pid, Signal::KILL);
            } else if asked.insert(pid) {
                let _ = kill_process(pid, Signal::TERM);
            }
        }
        thread::sleep(POLL);
    }
}
