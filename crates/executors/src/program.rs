//! A program of a run, started under a supervisor on the machine that this code runs on.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::Command;

use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, IoContext, Result};
use sidebench_process::{Pipes, Supervised, own_program};

/// The name of the tracers' socket in the home.
pub const TRACE_SOCKET: &str = "trace.sock";
/// Only the supervisor gets this variable, since a definition may give its agent another `SIDEBENCH_TOKEN`.
pub const TRACE_TOKEN_VARIABLE: &str = "SIDEBENCH_TRACE_TOKEN";

pub type Environment = BTreeMap<String, String>;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Program {
    /// Never empty.
    pub argv: Vec<String>,
    /// Added to the environment.
    pub env: Environment,
    pub role: Role,
    /// The token of the run that its writes are traced for, if they are.
    pub traced_as: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// It reads requests from its input, and must exist.
    Server,
    /// It gets no input, and exits with 127 if it is missing.
    Command,
    /// A command whose background jobs outlive it. See [`sidebench_process::copy_output`].
    Step,
}

type Waiter = Box<dyn FnOnce(&dyn Fn() -> bool) -> i32 + Send>;

/// A program that is running, on this machine or another.
pub struct Started {
    /// Dropping the input ends the program and all that it started.
    pub stdin: Box<dyn Write + Send>,
    pub stdout: Box<dyn Read + Send>,
    pub stderr: Box<dyn Read + Send>,
    /// The supervisor's process id, if that is on this machine.
    pub pid: Option<i32>,
    /// Waits until the program and its children are gone, and gives its exit status as a shell would. It also waits a
    /// moment for its argument to say that all output has been read.
    pub wait: Waiter,
}

/// Starts programs in one folder.
#[derive(Debug, Clone)]
pub(crate) struct Launcher {
    /// The `sidebench` binary.
    pub(crate) supervisor: PathBuf,
    pub(crate) folder: PathBuf,
    /// The workspace that the folder is a copy of, if that is on this machine. Writes to it are traced too.
    pub(crate) original: Option<PathBuf>,
    /// Where tracers report, unless nobody listens.
    pub(crate) trace_socket: Option<PathBuf>,
    /// Replaces this process's own environment.
    pub(crate) environment: Option<Environment>,
    /// Added to the environment.
    pub(crate) variables: Environment,
}

impl Launcher {
    /// Looks for a program on the PATH that it would get with `env`. A relative path starts at the folder.
    pub(crate) fn find(&self, name: &str, env: &Environment) -> Option<PathBuf> {
        let inherited = || match &self.environment {
            Some(environment) => environment.get("PATH").map(OsString::from),
            None => std::env::var_os("PATH"),
        };
        let path = env.get("PATH").or(self.variables.get("PATH")).map(OsString::from).or_else(inherited);
        which::which_in(name, path, &self.folder).ok()
    }

    /// It fails with `not_found` if a server is missing.
    pub(crate) fn start(&self, Program { argv, env, role, traced_as }: &Program) -> Result<Started> {
        let mut command = Command::new(own_program(&self.supervisor));
        if let Some(environment) = &self.environment {
            command.env_clear().envs(environment);
        }
        command
            .current_dir(&self.folder)
            .env("PWD", &self.folder)
            .envs(&self.variables)
            .envs(env)
            .arg("supervise");
        if let Some((token, socket)) = traced_as.as_ref().zip(self.trace_socket.as_ref()) {
            command.env(TRACE_TOKEN_VARIABLE, token).arg("--trace").arg(socket).arg(&self.folder);
            if let Some(original) = &self.original {
                command.arg("--original").arg(original);
            }
        }
        if *role == Role::Server {
            let missing =
                || Error::new(Code::NotFound, format!("{} is not on the PATH", argv[0]), "Install it.");
            command.arg("--").arg(self.find(&argv[0], env).ok_or_else(missing)?).args(&argv[1..]);
        } else {
            command.args((*role == Role::Step).then_some("--linger"));
            command.args(["--no-input", "--"]).args(argv);
        }
        let (process, Pipes { stdin, stdout, stderr }) = Supervised::start(command)
            .about(&format!("the folder {}", self.folder.display()))
            .map_err(|error| Error { code: Code::Unavailable, ..error })?;
        Ok(Started {
            stdin: Box::new(stdin),
            stdout: Box::new(stdout),
            stderr: Box::new(stderr),
            pid: Some(process.pid()),
            wait: Box::new(|is_all_read| process.wait(is_all_read)),
        })
    }
}
