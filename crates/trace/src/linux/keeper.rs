//! The "keeper": the tracer of `sidebench exec`, as a process of its own between that and the command. It stays for as
//! long as anything that the command started, without the terminal and without holding any pipe open. It writes the
//! command's process id and any warnings to a pipe, and then its exit status, unless it can simply exit with that.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Lines, PipeReader, Write};
use std::os::fd::AsRawFd;
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use rustix::fs::{Mode, OFlags};
use rustix::io::{Errno, FdFlags, fcntl_setfd};
use rustix::process::Pid;
use sidebench_process::{adopt_orphans, reap_until, shell_status, start_in_foreground, unless_ignored};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

use super::{Tracer, kernel};
use crate::Order;

/// After this long, the exit status does not wait for the tracer to finish.
const FINISHING: Duration = Duration::from_millis(100);

/// A command beneath its keeper, as `exec` holds it.
pub struct Kept {
    keeper: Child,
    reports: Lines<BufReader<PipeReader>>,
    pid: Option<i32>,
    /// The warnings that came before the process id.
    early: Vec<String>,
}

impl Kept {
    /// `keeper` gives the command that calls [`keep`] with this descriptor.
    pub fn start(keeper: impl FnOnce(i32) -> Command) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        fcntl_setfd(&writer, FdFlags::empty())?;
        let keeper = start_in_foreground(keeper(writer.as_raw_fd()))?;
        drop(writer);
        let mut reports = BufReader::new(reader).lines();
        let mut early = Vec::new();
        let pid = next_number(&mut reports, |warning| early.push(warning.into()));
        Ok(Self { keeper, pid, reports, early })
    }

    /// The command's process id, unless it could not be started.
    pub fn pid(&self) -> Option<i32> {
        self.pid
    }

    /// Gives the command's exit status as a shell would.
    pub fn wait(mut self, warn: impl Fn(&str)) -> io::Result<u8> {
        for warning in &self.early {
            warn(warning);
        }
        match next_number(&mut self.reports, warn) {
            Some(status) => Ok(status as u8),
            None => Ok(shell_status(self.keeper.wait()?) as u8),
        }
    }
}

/// Every line that is no number is a warning.
fn next_number(reports: &mut Lines<BufReader<PipeReader>>, mut warn: impl FnMut(&str)) -> Option<i32> {
    loop {
        let line = reports.next()?.ok()?;
        match line.parse() {
            Ok(number) => return Some(number),
            Err(_) => warn(&line),
        }
    }
}

/// Writes the line in one piece, since two threads share the pipe.
fn report(mut pipe: &File, line: &str) {
    let _ = pipe.write_all(format!("{}\n", line.replace('\n', " ")).as_bytes());
}

/// Returns once the command and all that it started are gone. It fails only if the command cannot be started.
pub fn keep(order: Order, command: Command, report_to: i32) -> io::Result<u8> {
    let (reports, inherited): (Vec<_>, Vec<_>) =
        kernel::take_inherited()?.into_iter().partition(|fd| fd.as_raw_fd() == report_to);
    let reports = File::from(reports.into_iter().next().ok_or(Errno::BADF)?);
    fcntl_setfd(&reports, FdFlags::CLOEXEC)?;
    // These signals are handled and not ignored, since the command would inherit that.
    for signal in unless_ignored([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2]) {
        signal_hook::flag::register(signal, Arc::default())?;
    }
    adopt_orphans()?;
    let warnings = reports.try_clone()?;
    let (tracer, child) = Tracer::start(order, command, move |text| report(&warnings, text))?;
    let _ = step_aside();
    drop(inherited);
    report(&reports, &child.id().to_string());

    let status = reap_until(Some(Pid::from_child(&child)));
    let (finished, finishing) = mpsc::channel();
    thread::spawn(move || {
        reap_until(None);
        tracer.finish();
        finished.send(())
    });
    if finishing.recv_timeout(FINISHING).is_err() {
        report(&reports, &status.to_string());
        let _ = finishing.recv();
    }
    Ok(status)
}

/// Leaves the terminal's session and closes the output, so that no signal reaches the keeper and nobody waits for it.
fn step_aside() -> io::Result<()> {
    let nothing = rustix::fs::open("/dev/null", OFlags::RDWR | OFlags::CLOEXEC, Mode::empty())?;
    rustix::stdio::dup2_stdin(&nothing)?;
    rustix::stdio::dup2_stdout(&nothing)?;
    rustix::stdio::dup2_stderr(&nothing)?;
    rustix::process::setsid()?;
    std::env::set_current_dir("/")
}
