//! Runs git so that it never prompts, and so that reading runs no program that a repository names.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use sidebench_error::{Code, Error, Result};
use sidebench_process::{Output, RunError};
use sidebench_store::Settings;

/// Set when the daemon is started from a git hook. They would point every command at that repository.
const INHERITED: &[&str] = &[
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_LITERAL_PATHSPECS",
    "GIT_DIFF_OPTS",
];
const NO_PROMPTS: &[(&str, &str)] = &[
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_ASKPASS", ""),
    ("SSH_ASKPASS_REQUIRE", "never"),
    ("GCM_INTERACTIVE", "never"),
    ("GIT_EDITOR", "true"),
];
const READING: &[&str] = &[
    "--no-optional-locks",
    "-c",
    "core.fsmonitor=false",
    "-c",
    "core.hooksPath=/dev/null",
    "-c",
    "core.quotePath=false",
];
const MAX_MESSAGE_BYTES: usize = 8 << 10;

/// One git command, about to run.
pub(crate) struct GitCommand {
    command: Command,
    name: String,
    input: Vec<u8>,
    timeout: Duration,
}

impl GitCommand {
    /// A command that changes something. The repository's hooks and filters run.
    pub(crate) fn changing(folder: &Path, args: &[&str], timeout: Duration) -> Self {
        Self::new(folder, &[], args, timeout)
    }

    pub(crate) fn reading(folder: &Path, args: &[&str], timeout: Duration) -> Self {
        let mut git = Self::new(folder, READING, args, timeout);
        // A partial clone would fetch what is missing, through a command that its config can name.
        git.command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "").env("LC_ALL", "C");
        git
    }

    /// A command that compares files on disk, which git first passes through their filters.
    pub(crate) fn reading_files(folder: &Path, args: &[&str], timeout: Duration) -> Result<Self> {
        let listing =
            ["config", "-z", "--show-scope", "--name-only", "--get-regexp", r"^filter\..*\.(clean|process)$"];
        let output = Self::reading(folder, &listing, timeout).output()?;
        // Status 1 means that no filter is configured.
        if !matches!(output.status.code(), Some(0 | 1)) {
            return Err(failed("config", &output));
        }
        let fields: Vec<&[u8]> = output.stdout.split(|byte| *byte == 0).collect();
        let mut overrides = Vec::new();
        for [scope, key] in fields.as_chunks().0 {
            if !matches!(*scope, b"system" | b"global") {
                let key =
                    str::from_utf8(key).map_err(|_| Error::internal("a git filter's name is not UTF-8"))?;
                let filter = key.rsplit_once('.').map_or(key, |(filter, _)| filter);
                overrides.extend([(key.to_owned(), ""), (format!("{filter}.required"), "false")]);
            }
        }
        let mut git = Self::reading(folder, args, timeout);
        // The filters are turned off through the environment, since `-c` cannot express a name with `=` in it.
        let inherited: usize =
            std::env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok()).unwrap_or(0);
        git.command.env("GIT_CONFIG_COUNT", (inherited + overrides.len()).to_string());
        for (index, (key, value)) in (inherited..).zip(overrides) {
            git.command
                .env(format!("GIT_CONFIG_KEY_{index}"), key)
                .env(format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        Ok(git)
    }

    fn new(folder: &Path, options: &[&str], args: &[&str], timeout: Duration) -> Self {
        let mut command = Command::new("git");
        command.arg("-C").arg(folder).args(["-c", "safe.bareRepository=explicit"]).args(options).args(args);
        command.envs(NO_PROMPTS.iter().copied());
        for name in INHERITED {
            command.env_remove(name);
        }
        let name =
            args.iter().find(|arg| !arg.starts_with('-') && !arg.contains('=')).unwrap_or(&"").to_string();
        Self { command, name, input: Vec::new(), timeout }
    }

    /// Whether a filter of the repository's own has been turned off for this command.
    pub(crate) fn lacks_a_filter(&self) -> bool {
        self.command.get_envs().any(|(name, _)| name.to_string_lossy().starts_with("GIT_CONFIG_KEY_"))
    }

    pub(crate) fn env(mut self, name: &str, value: impl AsRef<std::ffi::OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub(crate) fn in_environment(mut self, environment: &BTreeMap<String, String>) -> Self {
        let usable = environment.iter().filter(|(name, _)| !INHERITED.contains(&name.as_str()));
        self.command.env_clear().envs(usable).envs(NO_PROMPTS.iter().copied());
        self
    }

    pub(crate) fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: input.into(), ..self }
    }

    /// Runs git, and gives what it printed whatever its exit status.
    pub(crate) fn output(self) -> Result<Output> {
        sidebench_process::run(self.command, &self.input, self.timeout).map_err(|error| match error {
            RunError::TimedOut(_) => Error::new(
                Code::Timeout,
                format!("git {} was stopped by git_timeout_ms: {error}", self.name),
                "Run it in a terminal to see what it waits for, or raise git_timeout_ms in config.toml.",
            ),
            RunError::Io(error) if error.kind() == ErrorKind::NotFound => Error::new(
                Code::Unavailable,
                "git is not on the daemon's PATH",
                "Install git and restart Sidebench.",
            ),
            RunError::Io(error) => Error::io("git", &error),
        })
    }

    pub(crate) fn bytes(self) -> Result<Vec<u8>> {
        let name = self.name.clone();
        let output = self.output()?;
        if output.status.success() { Ok(output.stdout) } else { Err(failed(&name, &output)) }
    }

    /// Runs git, and gives its output without the final newline.
    pub(crate) fn text(self) -> Result<String> {
        let bytes = self.bytes()?;
        Ok(String::from_utf8_lossy(bytes.strip_suffix(b"\n").unwrap_or(&bytes)).into_owned())
    }

    /// As [`Self::text`], for a question to which failing is an answer.
    pub(crate) fn answer(self) -> Result<Option<String>> {
        match self.text() {
            Err(error) if error.code == Code::GitFailed => Ok(None),
            other => other.map(Some),
        }
    }

    /// The fields of output that was asked for with `-z`.
    pub(crate) fn fields(self) -> Result<Vec<String>> {
        Ok(String::from_utf8_lossy(&self.bytes()?).split_terminator('\0').map(str::to_owned).collect())
    }
}

/// What git said, for a person to read.
pub(crate) fn words(output: &Output) -> String {
    let text = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes)).concat();
    let text = text.trim();
    // The reason for a failure comes last.
    let start = text.ceil_char_boundary(text.len().saturating_sub(MAX_MESSAGE_BYTES));
    if start == 0 { text.into() } else { format!("…{}", &text[start..]) }
}

pub(crate) fn failed(name: &str, output: &Output) -> Error {
    let message = format!("git {name} failed: {}", words(output));
    Error::new(Code::GitFailed, message, "Fix what git reports, then try again.")
}

/// A pathspec that matches one name, whatever characters it has.
pub(crate) fn literal(path: &str) -> String {
    format!(":(literal){}", crate::jail::or_dot(path))
}

/// The top folder of the repository whose work tree holds `folder`.
pub(crate) fn top_level(folder: &Path, timeout: Duration) -> Result<Option<PathBuf>> {
    match GitCommand::reading(folder, &["rev-parse", "--show-toplevel"], timeout).text() {
        // Git explains how to trust a repository that belongs to someone else.
        Err(error) if error.code == Code::GitFailed && !error.message.contains("safe.directory") => Ok(None),
        // `core.worktree` can name any folder at all.
        other => Ok(Some(PathBuf::from(other?)).filter(|top| folder.starts_with(top))),
    }
}

/// The top folder of the repository around a canonical path, if there is one.
pub fn enclosing_repository(folder: &Path) -> Option<PathBuf> {
    top_level(folder, Settings::default().git_timeout()).ok()?
}
