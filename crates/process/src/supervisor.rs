//! A process of its own that stands between the daemon and an agent, and outlives all that the agent starts.
//!
//! Its standard input is the lifeline. When that closes, because the daemon wants the agent gone or has died,
//! it ends every descendant and only then exits.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use process_wrap::std::ChildWrapper;
use rustix::process::{Pid, WaitOptions};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::{GRACE, adopt_orphans, descendants, end_descendants, kill_group, shell_status, start};

/// Comes before the one byte of an exit status, in a lingering supervisor's output.
const STATUS_MARK: &[u8] = b"\0sidebench-exit-status:";

/// A supervisor, as the daemon holds it.
pub struct Supervised(Box<dyn ChildWrapper>);

pub struct Pipes {
    /// Dropping the input ends the agent.
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
}

impl Supervised {
    /// `supervisor` must be a command that ends when its input closes, as one that calls [`supervise`] does.
    pub fn start(mut supervisor: Command) -> io::Result<(Self, Pipes)> {
        supervisor.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = start(supervisor)?;
        let pipes = child.stdin().take().zip(child.stdout().take()).zip(child.stderr().take());
        let ((stdin, stdout), stderr) = pipes.ok_or_else(|| io::Error::other("the child has no pipes"))?;
        Ok((Self(child), Pipes { stdin, stdout, stderr }))
    }

    pub fn pid(&self) -> i32 {
        self.0.id().cast_signed()
    }

    /// Returns once the agent and all that it started are gone, with its exit status as a shell would give it.
    /// Its last output is given a moment to be read.
    pub fn wait(mut self, is_all_read: impl Fn() -> bool) -> i32 {
        let status = self.0.inner_mut().wait().ok();
        // If the supervisor was killed, or could not adopt orphans, this reaches those that stayed in its group.
        kill_group(self.pid());
        let exited = Instant::now();
        while !is_all_read() && exited.elapsed() < GRACE {
            thread::sleep(Duration::from_millis(1));
        }
        status.map_or(1, shell_status)
    }
}

/// Has `start` run `command` on this process's input and output, and gives its exit status as a shell would.
///
/// With `lingers`, what the command leaves running lives until the input closes, and [`copy_output`] gives the status.
pub fn supervise(
    mut command: Command,
    passes_input: bool,
    lingers: bool,
    start: impl FnOnce(Command) -> io::Result<Child>,
) -> io::Result<u8> {
    adopt_orphans()?;
    let mut signals = Signals::new([SIGTERM, SIGINT, SIGHUP])?;
    command.stdin(if passes_input { Stdio::piped() } else { Stdio::null() });
    if lingers {
        command.stderr(io::stdout());
    }
    let mut child = start(command)?;
    let agent = Pid::from_raw(child.id().cast_signed());

    // The first report is the reason to end: the agent's exit status, or none if it is still running.
    let (report, reports) = mpsc::channel();
    let on_signal = report.clone();
    let on_exit = report.clone();
    thread::spawn(move || {
        for _ in signals.forever() {
            if on_signal.send(None).is_err() {
                break;
            }
        }
    });
    let input = child.stdin.take();
    thread::spawn(move || {
        relay_input(input);
        report.send(None)
    });
    thread::spawn(move || {
        while let Ok(Some((pid, status))) = rustix::process::wait(WaitOptions::empty()) {
            if Some(pid) == agent {
                let _ = on_exit.send(Some(shell_status(ExitStatus::from_raw(status.as_raw()))));
            }
        }
        // No process is left.
        on_exit.send(None)
    });

    let first = reports.recv().ok().flatten();
    if let Some(status) = first.filter(|_| lingers && !descendants(&[]).is_empty()) {
        // One write to a pipe is not split, and follows all that the command has printed.
        rustix::io::write(io::stdout(), &[STATUS_MARK, &[status as u8]].concat())?;
        let _ = reports.recv();
    }
    end_descendants(&[], GRACE);
    let code = first.or_else(|| std::iter::from_fn(|| reports.recv_timeout(GRACE).ok()).flatten().next());
    Ok(code.unwrap_or(1) as u8)
}

/// Copies a supervisor's output, and calls `on_status` if its command has ended and left something running.
pub fn copy_output(from: impl Read, mut to: impl Write, on_status: impl Fn(i32)) -> io::Result<()> {
    let mut from = BufReader::new(from);
    // How much of the mark the bytes so far end with.
    let mut matched = 0;
    loop {
        let mut output = Vec::new();
        let chunk = from.fill_buf()?;
        let length = chunk.len();
        for &byte in chunk {
            if matched == STATUS_MARK.len() {
                to.write_all(&std::mem::take(&mut output))?;
                on_status(byte.into());
                matched = 0;
                continue;
            }
            if byte != STATUS_MARK[matched] {
                output.extend(&STATUS_MARK[..std::mem::take(&mut matched)]);
            }
            if byte == STATUS_MARK[matched] { matched += 1 } else { output.push(byte) }
        }
        to.write_all(&output)?;
        if length == 0 {
            return to.write_all(&STATUS_MARK[..matched]);
        }
        from.consume(length);
    }
}

/// Returns when the input closes, even if the agent has stopped reading its own.
fn relay_input(agent: Option<ChildStdin>) {
    let (sender, chunks) = mpsc::channel::<Vec<u8>>();
    if let Some(mut agent) = agent {
        thread::spawn(move || {
            for chunk in chunks {
                if agent.write_all(&chunk).is_err() {
                    break;
                }
            }
        });
    }
    let mut buffer = vec![0; 64 * 1024];
    while let Ok(count @ 1..) = io::stdin().read(&mut buffer) {
        let _ = sender.send(buffer[..count].to_vec());
    }
}
