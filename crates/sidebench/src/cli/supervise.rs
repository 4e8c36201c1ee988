//! `supervise`, which stands between the daemon and each program of a run, and between `exec` and its command.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::process::{Command, ExitCode};

use sidebench_executors::TRACE_TOKEN_VARIABLE;
use sidebench_process::{start_in_foreground, supervise};
use sidebench_trace::{Order, Tracer};

use super::args::Supervise;
use super::terminal::neutral;

pub(super) fn run(
    Supervise { no_input, linger, original, trace, keep, command: words }: Supervise,
) -> ExitCode {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).env_remove(TRACE_TOKEN_VARIABLE);
    let token = std::env::var(TRACE_TOKEN_VARIABLE).ok();
    let order = <[_; 2]>::try_from(trace).ok().map(|[socket, root]| Order { socket, root, original, token });
    let status = match (order, keep) {
        (Some(order), Some(report_to)) => sidebench_trace::keep(order, command, report_to),
        (Some(order), None) => {
            let mut tracer = None;
            let status = supervise(command, !no_input, linger, |command| {
                let (started, child) = Tracer::start(order, command, |_| {})?;
                tracer = Some(started);
                Ok(child)
            });
            if let Some(tracer) = tracer {
                tracer.finish();
            }
            status
        }
        (None, _) => supervise(command, !no_input, linger, start_in_foreground),
    };
    status.unwrap_or_else(|error| cannot_run(&words[0], &error)).into()
}

/// Says why, and gives the status that a shell would.
pub(super) fn cannot_run(program: &OsStr, error: &io::Error) -> u8 {
    anstream::eprintln!("sidebench: cannot run {}: {error}", neutral(&program.to_string_lossy()));
    if error.kind() == ErrorKind::NotFound { 127 } else { 126 }
}
