//! Starts the command of an `exec`, or the agent of an `acp`: in its folder, with its variables, and beneath a tracer if it is to be traced.

use std::ffi::{OsStr, OsString};
use std::io::{self, PipeReader, PipeWriter};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use rustix::process::Pid;
use sidebench_executors::{Environment, TRACE_TOKEN_VARIABLE, variables_for_copy};
use sidebench_process::{own_program, reap_until, start_in_foreground};
use sidebench_store::RunId;
use sidebench_trace::Kept;

use super::client::canonical;
use super::terminal::neutral;
use crate::daemon::Home;

/// Waits for the command, and gives its exit status as a shell would.
pub(super) type Waiter = Box<dyn FnOnce() -> io::Result<u8>>;

/// The default is this process's own folder and variables.
#[derive(Default)]
pub(super) struct Launch {
    folder: Option<PathBuf>,
    variables: Environment,
    /// Its standard input and output.
    pipes: Option<(PipeReader, PipeWriter)>,
}

impl Launch {
    /// The command gets the folder of the copy that corresponds to the current one, which is in the workspace at `here`.
    pub(super) fn in_copy(
        home: &Home,
        run_id: &RunId,
        [original, copy]: [&str; 2],
        here: &str,
    ) -> Result<Self> {
        let current = canonical(Path::new("."))?;
        let within = Path::new(&current).strip_prefix(here).unwrap_or(Path::new(""));
        let folder: PathBuf = Path::new(copy).iter().chain(within).collect();
        let folder = if folder.is_dir() { folder } else { copy.into() };
        let home = canonical(home.path())?;
        let mut variables = Environment::new();
        if copy != original {
            variables = variables_for_copy(home.as_ref(), run_id, original, copy)?;
        }
        variables.insert("PWD".into(), folder.to_string_lossy().into_owned());
        variables.insert("SIDEBENCH_HOME".into(), home);
        Ok(Self { folder: Some(folder), variables, pipes: None })
    }

    pub(super) fn piped(variables: Environment, input: PipeReader, output: PipeWriter) -> Self {
        Self { folder: None, variables, pipes: Some((input, output)) }
    }

    fn command(self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.envs(&self.variables);
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        if let Some((input, output)) = self.pipes {
            command.stdin(input).stdout(output);
        }
        command
    }

    pub(super) fn start(self, words: &[OsString], token: Option<&str>) -> io::Result<(Option<Pid>, Waiter)> {
        let mut command = self.command(&words[0]);
        command.args(&words[1..]).envs(token.map(|token| ("SIDEBENCH_TOKEN", token)));
        let pid = Some(Pid::from_child(&start_in_foreground(command)?));
        Ok((pid, Box::new(move || Ok(reap_until(pid)))))
    }

    /// `folders` are the supervisor's arguments that say what to trace.
    pub(super) fn start_traced(
        self,
        words: &[OsString],
        token: Option<&str>,
        socket: &Path,
        folders: &[String],
    ) -> io::Result<(Option<Pid>, Waiter)> {
        let program = std::env::current_exe()?;
        let kept = Kept::start(|report_to| {
            let mut keeper = self.command(own_program(&program));
            keeper.args(["supervise", "--keep", &report_to.to_string(), "--trace"]).arg(socket).args(folders);
            keeper.arg("--").args(words);
            if let Some(token) = token {
                keeper.envs(["SIDEBENCH_TOKEN", TRACE_TOKEN_VARIABLE].map(|name| (name, token)));
            }
            keeper
        })?;
        Ok((
            kept.pid().and_then(Pid::from_raw),
            Box::new(|| kept.wait(|warning| anstream::eprintln!("sidebench: {}", neutral(warning)))),
        ))
    }
}
