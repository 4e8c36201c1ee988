//! Tracks every process that this one starts, directly or not, and ends them.

use std::collections::HashMap;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};
use std::{io, thread};

use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, wait};

use crate::{shell_status, tree};

const POLL: Duration = Duration::from_millis(20);

/// On Linux, orphans then become this process's children, so that none escapes by detaching. It has to reap them.
pub fn adopt_orphans() -> io::Result<()> {
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(getpid()))?;
    Ok(())
}

/// Reaps children until this one has ended, or all have. Gives its exit status as a shell would.
pub fn reap_until(awaited: Option<Pid>) -> u8 {
    loop {
        match wait(WaitOptions::empty()) {
            Ok(Some((pid, status))) if Some(pid) == awaited => {
                return shell_status(ExitStatus::from_raw(status.as_raw())) as u8;
            }
            Ok(_) | Err(Errno::INTR) => {}
            Err(_) => return 1,
        }
    }
}

/// This process's descendants, without `spared` and theirs.
pub fn descendants(spared: &[i32]) -> Vec<i32> {
    tree::descendants(getpid().as_raw_pid(), spared)
}

/// Ends the descendants, with `grace` between SIGTERM and SIGKILL. Returns once none is left that it may signal, which
/// one under `sudo` is not.
pub fn end_descendants(spared: &[i32], grace: Duration) {
    let started = Instant::now();
    let mut asked = HashMap::new();
    loop {
        let mut is_any_left = false;
        for pid in descendants(spared).into_iter().filter_map(Pid::from_raw) {
            let sent = if started.elapsed() < grace {
                *asked.entry(pid).or_insert_with(|| kill_process(pid, Signal::TERM))
            } else {
                kill_process(pid, Signal::KILL)
            };
            is_any_left |= sent != Err(Errno::PERM);
        }
        if !is_any_left {
            break;
        }
        thread::sleep(POLL);
    }
}
