//! Decides where VS Code can be embedded, both for a run's status and for every start of the editor.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_store::{ExecutorType, Run};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Capabilities {
    /// Whether VS Code can be embedded where it executes. Over SSH that is known once the host has answered.
    pub embedded_vscode: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum System {
    Linux,
    MacOs,
    Windows,
    Unknown,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Runtime {
    /// `None` for a run that Sidebench did not launch.
    pub(crate) executor: Option<ExecutorType>,
    /// The daemon's system.
    pub(crate) host: System,
    /// The remote system, which is `None` until it has been probed.
    pub(crate) remote: Option<System>,
    pub(crate) is_discarded: bool,
}

impl Capabilities {
    pub fn of(run: &Run) -> Self {
        Self { embedded_vscode: embedded_vscode(Runtime::of(Some(run))).is_ok() }
    }
}

impl System {
    /// From `uname -s`, or Rust's name for it.
    pub(crate) fn named(name: &str) -> Self {
        match name.to_lowercase().as_str() {
            "linux" => Self::Linux,
            "darwin" | "macos" => Self::MacOs,
            name if ["windows", "mingw", "msys", "cygwin"].iter().any(|it| name.starts_with(it)) => {
                Self::Windows
            }
            _ => Self::Unknown,
        }
    }

    pub(crate) fn of_the_daemon() -> Self {
        Self::named(std::env::consts::OS)
    }
}

impl Runtime {
    /// With no run, it is the workspace on this machine.
    pub(crate) fn of(run: Option<&Run>) -> Self {
        let worktree = run.and_then(|run| run.worktree.as_ref());
        let executor = match (worktree, run.map(|run| run.executor.as_deref())) {
            (Some(worktree), _) => Some(worktree.executor.kind),
            (None, None | Some(Some("local"))) => Some(ExecutorType::Local),
            (None, Some(Some(_))) => Some(ExecutorType::Unknown),
            (None, Some(None)) => None,
        };
        Self {
            executor,
            host: System::of_the_daemon(),
            remote: worktree
                .and_then(|worktree| worktree.far_side.as_ref())
                .map(|far| System::named(&far.system)),
            is_discarded: run.is_some_and(Run::is_discarded),
        }
    }
}

/// The error says why VS Code cannot be embedded.
pub(crate) fn embedded_vscode(runtime: Runtime) -> Result<(), &'static str> {
    use ExecutorType as Type;
    use System::*;
    let Runtime { executor, host, remote, is_discarded } = runtime;
    if is_discarded {
        return Err("the run's worktree was discarded");
    }
    match executor {
        None => Err("Sidebench did not launch this run, so it does not know where it executes"),
        Some(Type::Local | Type::Worktree) => match host {
            Linux | MacOs => Ok(()),
            Windows => Err("code-server does not run on Windows"),
            Unknown => Err("code-server is not known to run on this machine's system"),
        },
        Some(Type::Docker | Type::RemoteDocker | Type::Sprites) => Ok(()),
        Some(Type::Ssh) => match remote {
            Some(Linux | MacOs) => Ok(()),
            Some(Windows) => Err("code-server does not run on Windows, which the remote host has"),
            Some(Unknown) => Err("code-server is not known to run on the remote host's system"),
            None => Err("the remote host has not answered yet, so its system is not known"),
        },
        Some(Type::Unknown) => Err("this release does not know the run's type of executor"),
    }
}

#[test]
fn every_executor_on_every_system() {
    use ExecutorType as Type;
    use System::*;
    let remotes = [Some(Linux), Some(MacOs), Some(Windows), Some(Unknown), None];
    // One word for each host, and in it one letter for each remote system.
    for (executor, expected) in [
        (Some(Type::Local), "yyyyy yyyyy ----- -----"),
        (Some(Type::Worktree), "yyyyy yyyyy ----- -----"),
        (Some(Type::Docker), "yyyyy yyyyy yyyyy yyyyy"),
        (Some(Type::RemoteDocker), "yyyyy yyyyy yyyyy yyyyy"),
        (Some(Type::Sprites), "yyyyy yyyyy yyyyy yyyyy"),
        (Some(Type::Ssh), "yy--- yy--- yy--- yy---"),
        (Some(serde_json::from_str("\"from_a_later_release\"").unwrap()), "----- ----- ----- -----"),
        (None, "----- ----- ----- -----"),
    ] {
        let row = |is_discarded| {
            let letter =
                |host, remote| match embedded_vscode(Runtime { executor, host, remote, is_discarded }) {
                    Ok(()) => "y",
                    Err(_) => "-",
                };
            [Linux, MacOs, Windows, Unknown]
                .map(|host| remotes.map(|remote| letter(host, remote)).concat())
                .join(" ")
        };
        assert_eq!(row(false), expected, "{executor:?}");
        assert_eq!(row(true), expected.replace('y', "-"), "{executor:?}, discarded");
    }
}

#[test]
fn systems_by_their_names() {
    use System::*;
    let names = ["Linux", "Darwin", "macos", "windows", "MINGW64_NT-10.0", "CYGWIN_NT-10.0", "FreeBSD", ""];
    assert_eq!(names.map(System::named), [Linux, MacOs, MacOs, Windows, Windows, Windows, Unknown, Unknown]);
}
