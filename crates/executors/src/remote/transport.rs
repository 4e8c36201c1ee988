//! The command lines of `ssh`, `docker` and `sprite`. Each gives a pipe to a command, and that is all that differs.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use sidebench_error::{Code, Error, Result};
use sidebench_process::{Output, RunError};
use sidebench_store::{ExecutorSettings, ExecutorType, RunId};

/// The user's own options come first, and for `ssh` the first wins.
const SSH_OPTIONS: &[&str] = &[
    "BatchMode=yes",
    "ConnectTimeout=15",
    "ServerAliveInterval=15",
    "ClearAllForwardings=yes",
    "RemoteCommand=none",
];
pub(crate) const QUICK: Duration = Duration::from_mins(1);
/// For pulling an image, and for sending the helper over a slow line.
pub(crate) const SLOW: Duration = Duration::from_mins(20);
const HOME_LABEL: &str = "sidebench.home";
const RUN_LABEL: &str = "sidebench.run";
const MAX_WORDS_BYTES: usize = 2000;

/// How to reach one run's far side.
#[derive(Debug, Clone)]
pub(crate) struct Transport {
    /// The executor's name.
    pub(crate) name: String,
    pub(crate) settings: ExecutorSettings,
    pub(crate) run_id: RunId,
    /// Sidebench's home on this machine, which a container's label names.
    pub(crate) home: PathBuf,
    /// Ends the command that is being waited for, and fails any later one.
    pub(crate) is_cancelled: Arc<AtomicBool>,
}

impl Transport {
    pub(crate) fn program(&self) -> &'static str {
        match self.settings.kind {
            ExecutorType::Docker | ExecutorType::RemoteDocker => "docker",
            ExecutorType::Sprites => "sprite",
            ExecutorType::Ssh | ExecutorType::Local | ExecutorType::Worktree | ExecutorType::Unknown => "ssh",
        }
    }

    /// Whether the run has a container or a Sprite to itself, which is made and removed with it.
    pub(crate) fn owns_the_machine(&self) -> bool {
        self.program() != "ssh" && self.settings.container.is_none() && self.settings.sprite.is_none()
    }

    pub(crate) fn has_own_container(&self) -> bool {
        self.owns_the_machine() && self.program() == "docker"
    }

    pub(crate) fn goes_when_stopped(&self) -> bool {
        self.has_own_container()
            && self.settings.run_args.iter().any(|arg| matches!(arg.as_str(), "--rm" | "--rm=true"))
    }

    fn home_label(&self) -> String {
        format!("{HOME_LABEL}={}", self.home.display())
    }

    /// The runs and checks of this home that have a container on the engine, running or not.
    pub(crate) fn runs_with_containers(&self) -> Result<Vec<RunId>> {
        let filter = format!("label={}", self.home_label());
        let format = format!("{{{{.Label \"{RUN_LABEL}\"}}}}");
        let listed = self.finish(
            self.command(&["ps", "--all", "--filter", &filter, "--format", &format]),
            b"",
            QUICK,
        )?;
        Ok(listed.split_whitespace().map(RunId::from).collect())
    }

    fn machine(&self) -> String {
        let ExecutorSettings { container, sprite, .. } = &self.settings;
        container.clone().or(sprite.clone()).unwrap_or_else(|| format!("sidebench-{}", self.run_id))
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(self.program());
        if self.program() == "docker" {
            command.args(self.settings.context.iter().flat_map(|context| ["--context", context]));
            command.args(self.settings.host.iter().flat_map(|host| ["--host", host]));
        }
        command.args(args).current_dir("/");
        command
    }

    /// A command whose input and output are those of `argv` on the far side.
    pub(crate) fn pipe_to(&self, argv: &[&str]) -> Result<Command> {
        let machine = self.machine();
        Ok(match self.program() {
            "docker" => self.command(&[&["exec", "-i", &machine], argv].concat()),
            "sprite" => self.command(&[&["exec", "-s", &machine, "--no-port-forward", "--"], argv].concat()),
            _ => {
                // The remote shell splits the words again.
                let line = shlex::try_join(argv.iter().copied()).map_err(Error::internal)?;
                let own = self.settings.ssh_args.iter().map(String::as_str);
                let options = own.chain(SSH_OPTIONS.iter().flat_map(|option| ["-o", option]));
                let host = self.settings.host.as_deref().unwrap_or_default();
                self.command(&options.chain(["-T", "--", host, &line]).collect::<Vec<_>>())
            }
        })
    }

    /// What `argv` printed on the far side, if it succeeded.
    pub(crate) fn run(&self, argv: &[&str], input: &[u8], timeout: Duration) -> Result<String> {
        self.finish(self.pipe_to(argv)?, input, timeout)
    }

    /// Starts the run's own container or Sprite, and makes it first if `may_create`. Says whether there is one.
    pub(crate) fn wake(&self, may_create: bool) -> Result<bool> {
        let machine = self.machine();
        let call = |args: &[&str], timeout| self.finish(self.command(args), b"", timeout);
        match self.program() {
            _ if !self.owns_the_machine() => {}
            "docker" => {
                let filter = format!("name=^/?{machine}$");
                if !call(&["ps", "--all", "--quiet", "--filter", &filter], QUICK)?.trim().is_empty() {
                    return call(&["start", &machine], QUICK).map(|_| true);
                } else if !may_create {
                    return Ok(false);
                }
                let mut args = vec!["run", "--detach", "--init", "--name", &machine, "--entrypoint", "tail"];
                let labels = [self.home_label(), format!("{RUN_LABEL}={}", self.run_id)];
                args.extend(labels.iter().flat_map(|label| ["--label", label]));
                args.extend(self.settings.run_args.iter().chain(&self.settings.image).map(String::as_str));
                if let Err(error) = call(&[&args[..], &["-f", "/dev/null"]].concat(), SLOW) {
                    // The engine keeps a container that it has made and could not start.
                    if !self.is_cancelled.load(Ordering::SeqCst) {
                        let _ = self.destroy();
                    }
                    return Err(error);
                }
            }
            _ => {
                // The `sprite` command cannot say that a Sprite is gone, only that it could not be reached.
                if let Err(error) = self.run(&["true"], b"", QUICK) {
                    may_create
                        .then(|| call(&["create", "--skip-console", &machine], SLOW))
                        .ok_or(error)??;
                }
            }
        }
        Ok(true)
    }

    /// Stops the run's own container, and keeps its files. A Sprite pauses by itself.
    pub(crate) fn rest(&self) -> Result<()> {
        if self.has_own_container() {
            self.finish(self.command(&["stop", &self.machine()]), b"", QUICK).map(drop)
        } else {
            Ok(())
        }
    }

    /// Removes the run's own container or Sprite.
    pub(crate) fn destroy(&self) -> Result<()> {
        let verb: &[&str] = if self.program() == "docker" {
            &["rm", "--force", "--volumes"]
        } else {
            &["destroy", "--force"]
        };
        self.finish(self.command(&[verb, &[&self.machine()]].concat()), b"", QUICK).map(drop)
    }

    fn finish(&self, command: Command, input: &[u8], timeout: Duration) -> Result<String> {
        match sidebench_process::run_unless(command, input, timeout, &self.is_cancelled) {
            Ok(Output { status, stdout, .. }) if status.success() => {
                Ok(String::from_utf8_lossy(&stdout).into_owned())
            }
            Ok(Output { status, stderr, .. }) => Err(self.unreachable(
                &self.last_words(sidebench_process::shell_status(status), &String::from_utf8_lossy(&stderr)),
            )),
            Err(RunError::Io(error)) => Err(self.not_started(&error)),
            Err(error) => Err(self.unreachable(&format!("{} was stopped, since {error}", self.program()))),
        }
    }

    pub(crate) fn last_words(&self, status: i32, stderr: &str) -> String {
        let said = stderr.trim().trim_end_matches('.');
        match &said[said.ceil_char_boundary(said.len().saturating_sub(MAX_WORDS_BYTES))..] {
            "" => format!("{} exited with status {status}", self.program()),
            said => said.replace('\r', ""),
        }
    }

    pub(crate) fn not_started(&self, error: &std::io::Error) -> Error {
        let name = &self.name;
        let program = self.program();
        match error.kind() {
            ErrorKind::NotFound => Error::new(
                Code::ExecutorUnreachable,
                format!("the executor {name} needs {program}, which is not on the daemon's PATH"),
                format!("Install {program}, and restart Sidebench."),
            ),
            _ => Error::io(program, error),
        }
    }

    pub(crate) fn unreachable(&self, why: &str) -> Error {
        let hint = match (self.program(), &self.settings.host) {
            ("ssh", Some(host)) => {
                format!("Check that `ssh {host} sh -c true` works in a terminal without asking anything.")
            }
            ("docker", _) => {
                "Check that the engine is running, and that the container has sh and tail.".into()
            }
            _ => "Check that `sprite list` works in a terminal.".into(),
        };
        Error::new(
            Code::ExecutorUnreachable,
            format!("the executor {} cannot be reached: {why}", self.name),
            hint,
        )
    }
}
