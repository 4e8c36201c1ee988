//! Starting and ending child processes. Nothing else in the daemon starts one.

mod descendants;
pub mod memory;
mod signals;
mod supervisor;
mod tail;
mod tree;

use std::io::{self, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

pub use descendants::{adopt_orphans, descendants, end_descendants, reap_until};
use parking_lot::{Condvar, Mutex};
use process_wrap::std::{ChildWrapper, CommandWrap, ProcessSession};
use rustix::process::{Pid, Signal, kill_process_group};
pub use signals::unless_ignored;
pub use supervisor::{Pipes, Supervised, copy_output, supervise};
pub use tail::Tail;
pub use tree::{Process, find, lineage};

/// How long a child may take to clean up after SIGTERM; git uses it to remove its lock files.
const GRACE: Duration = Duration::from_secs(2);
/// How long to wait for the output of a child that has exited, if its descendants still hold the pipes.
const DRAIN: Duration = Duration::from_millis(500);

/// The process groups of the children that [`run`] is waiting for.
static RUNNING: Mutex<Vec<Pid>> = Mutex::new(Vec::new());
static ONE_ENDED: Condvar = Condvar::new();

#[derive(Debug)]
pub struct Output {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it did not finish within {} ms", .0.as_millis())]
    TimedOut(Duration),
}

enum Report {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
    Exited(io::Result<ExitStatus>),
}

/// Runs a command to its end. Past `timeout`, it and its whole process group are ended.
pub fn run(command: Command, input: &[u8], timeout: Duration) -> Result<Output, RunError> {
    run_unless(command, input, timeout, &AtomicBool::new(false))
}

/// As [`run`], but it is also ended soon after `is_cancelled` is set.
pub fn run_unless(
    mut command: Command,
    input: &[u8],
    timeout: Duration,
    is_cancelled: &AtomicBool,
) -> Result<Output, RunError> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = start(command)?;
    let group =
        Pid::from_raw(child.id().cast_signed()).ok_or_else(|| io::Error::other("the child has no id"))?;
    RUNNING.lock().push(group);

    let (reports, inbox) = mpsc::channel();
    if let Some(mut stdin) = child.stdin().take().filter(|_| !input.is_empty()) {
        let input = input.to_vec();
        thread::spawn(move || stdin.write_all(&input));
    }
    forward(child.stdout().take(), Report::Stdout, reports.clone());
    forward(child.stderr().take(), Report::Stderr, reports.clone());
    thread::spawn(move || {
        let status = child.inner_mut().wait();
        RUNNING.lock().retain(|running| *running != group);
        ONE_ENDED.notify_all();
        reports.send(Report::Exited(status))
    });

    let mut stdout = Vec::new();
    let mut stderr = Vec::new();
    let mut exited = None;
    let started = Instant::now();
    loop {
        let is_cancelled = is_cancelled.load(Ordering::SeqCst);
        let left = if is_cancelled { Duration::ZERO } else { timeout.saturating_sub(started.elapsed()) };
        let report = match left {
            Duration::ZERO => Err(RecvTimeoutError::Timeout),
            _ => inbox.recv_timeout(if exited.is_some() { DRAIN } else { left.min(DRAIN) }),
        };
        match (report, exited) {
            (Ok(Report::Stdout(bytes)), _) => stdout.extend(bytes),
            (Ok(Report::Stderr(bytes)), _) => stderr.extend(bytes),
            (Ok(Report::Exited(status)), _) => exited = Some(status?),
            (Err(_), Some(status)) => return Ok(Output { status, stdout, stderr }),
            (Err(_), None) if !left.is_zero() => {}
            (Err(_), None) => {
                end(&[group]);
                return Err(if is_cancelled {
                    io::Error::other("it was cancelled").into()
                } else {
                    RunError::TimedOut(timeout)
                });
            }
        }
    }
}

/// Starts a command that outlives this process, such as the daemon.
pub fn detach(mut command: Command) -> io::Result<Detached> {
    command.stdin(Stdio::null());
    start(command).map(Detached)
}

pub struct Detached(Box<dyn ChildWrapper>);

impl Detached {
    pub fn wait(mut self) -> io::Result<ExitStatus> {
        self.0.inner_mut().wait()
    }

    pub fn has_exited(&mut self) -> io::Result<bool> {
        Ok(self.0.inner_mut().try_wait()?.is_some())
    }
}

/// Ends every child that [`run`] is waiting for.
pub fn end_all() {
    let groups = RUNNING.lock().clone();
    end(&groups);
}

/// Ends the process group that a child leads. The child must not have been waited for.
pub fn kill_group(leader: i32) {
    if let Some(group) = Pid::from_raw(leader) {
        // The signal fails only when the group is already gone.
        let _ = kill_process_group(group, Signal::KILL);
    }
}

/// On Linux the running binary can still be read and started after an upgrade has replaced its file.
pub fn own_program(path: &Path) -> &Path {
    if cfg!(target_os = "linux") && !path.exists() { Path::new("/proc/self/exe") } else { path }
}

/// Each child leads a new session, so it has no terminal to prompt on and its group can be signalled.
#[expect(clippy::disallowed_methods, reason = "the one place where the daemon starts processes")]
fn start(command: Command) -> io::Result<Box<dyn ChildWrapper>> {
    CommandWrap::from(command).wrap(ProcessSession).spawn()
}

fn end(groups: &[Pid]) {
    for signal in [Signal::TERM, Signal::KILL] {
        for group in groups {
            // The signal fails only when the group is already gone.
            let _ = kill_process_group(*group, signal);
        }
        let any_left = |running: &mut Vec<Pid>| groups.iter().any(|group| running.contains(group));
        ONE_ENDED.wait_while_for(&mut RUNNING.lock(), any_left, GRACE);
    }
}

fn forward(
    pipe: Option<impl Read + Send + 'static>,
    report: fn(Vec<u8>) -> Report,
    to: mpsc::Sender<Report>,
) {
    let Some(mut pipe) = pipe else { return };
    thread::spawn(move || {
        let mut buffer = vec![0; 64 * 1024];
        while let Ok(count @ 1..) = pipe.read(&mut buffer) {
            // The pipe is drained even when nobody listens, so that a hook's background job is not broken.
            let _ = to.send(report(buffer[..count].to_vec()));
        }
    });
}

/// Whether a process with this id exists.
pub fn is_alive(pid: i32) -> bool {
    Pid::from_raw(pid.max(0))
        .is_some_and(|pid| rustix::process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
}

/// An exit status as a shell would give it.
pub fn shell_status(status: ExitStatus) -> i32 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1)
}

/// Starts a command that shares this process's terminal, input and output.
#[expect(clippy::disallowed_methods, reason = "for the command line and supervisors, never the daemon")]
pub fn start_in_foreground(mut command: Command) -> io::Result<std::process::Child> {
    command.spawn()
}
