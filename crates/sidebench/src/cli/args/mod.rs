//! The commands and their flags. These doc comments are the help text.

mod canvas;
mod commits;
mod companion;
mod definitions;
mod executors;
mod history;
mod runs;

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

pub(super) use self::canvas::*;
pub(super) use self::commits::Commit;
pub(super) use self::companion::*;
pub(super) use self::definitions::*;
pub(super) use self::executors::*;
pub(super) use self::history::*;
pub(super) use self::runs::*;
use crate::connect::Connectable;
use crate::daemon::{DEFAULT_COMPANION_PORT, DEFAULT_PORT};

/// One workspace for you and your coding agents, where nobody's edit is lost.
#[derive(Parser)]
#[command(name = "sidebench", version, after_help = "Start with: sidebench open .")]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(super) command: Command,
    /// Print JSON
    #[arg(long, global = true)]
    pub(super) json: bool,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Open a folder in the web page, starting the daemon if needed
    Open(Open),
    /// Show who is at work here, what waits for you and what is uncommitted, and then the daemon
    Status,
    /// Stop the daemon
    Stop,
    /// Find files by a fuzzy match on their paths
    Find(Find),
    /// Find lines that match a regex
    Search(Search),
    /// Start an agent on a prompt, and follow it
    Run(Run),
    /// List runs, or show one with its transcript
    Runs(Runs),
    /// Send a run another prompt, and follow it
    Resume(Resume),
    /// Answer the question that a run is waiting on
    Answer(Answer),
    /// List an agent's models, modes and slash commands
    Options(Options),
    /// Stop a run and everything that it started
    Cancel {
        /// The start of its title or id, or RUN.3 to take back a queued prompt [default: the only one at work]
        run: Option<String>,
    },
    /// Wait until runs have ended; it fails unless all of them completed
    Wait {
        /// The start of a run's title or id [default: all that are at work]
        #[arg(value_name = "RUN")]
        runs: Vec<String>,
    },
    /// Print the folder that a run works in
    Path {
        /// The start of its title or id
        run: String,
    },
    /// Merge the changes in a run's worktree into the workspace
    Apply(Apply),
    /// Remove a run's worktree, and what it has on its executor
    Discard(Discard),
    /// List and check the places where runs can execute
    Executors {
        #[command(subcommand)]
        command: Option<Executors>,
    },
    /// Open an editor, on this machine or where a run executes
    Ide(Editors),
    /// Open and drive canvases, or write one
    Canvas {
        #[command(subcommand)]
        command: Option<Canvas>,
    },
    /// List what needs you, or decide about an item
    Attention(Attention),
    /// List, run, edit and roll back playbooks
    Playbook {
        #[command(subcommand)]
        command: Option<Playbook>,
    },
    /// List, edit and roll back the definitions of agents
    Agent {
        #[command(subcommand)]
        command: Option<Definition>,
    },
    /// List, edit and roll back skills
    Skill {
        #[command(subcommand)]
        command: Option<Definition>,
    },
    /// Have an agent or a playbook launched at set times
    Schedule {
        #[command(subcommand)]
        command: Option<Box<Schedule>>,
    },
    /// Say where you left off, or have an agent go on from there
    Continue(Continue),
    /// Let your editor tell Sidebench where you work, and see or delete what it told
    Companion {
        #[command(subcommand)]
        command: Option<Box<Companion>>,
    },
    /// Protect your edits from an agent that you start in a terminal, or print an editor's settings
    Connect(Connect),
    /// Allow agents to be launched in a workspace
    Trust(Trust),
    /// Have the system start the daemon at each login, so that schedules and recording go on
    Service {
        #[command(subcommand)]
        command: ServiceCommand,
    },
    /// Check what is installed, and say what to do next
    Doctor,
    /// Run a command as a run, so that what it writes can be reviewed and undone
    Exec(Exec),
    /// List changes, newest first
    Log(Log),
    /// Show who wrote each line of a file
    Blame(Blame),
    /// Show one run's net change as a patch, compare two runs, or show everyone's since some time
    Diff(Diff),
    /// Say why a line is as it is: who wrote it, on which prompt, and in which commit
    Why {
        #[arg(value_name = "FILE:LINE")]
        place: String,
    },
    /// Commit one run's lines, or yours, and leave everyone else's uncommitted
    Commit(Commit),
    /// Note who wrote the lines of commits that were made with plain git
    Notes {
        /// Commits, or ranges such as main..HEAD [default: HEAD]
        #[arg(value_name = "REV")]
        revisions: Vec<String>,
    },
    /// Print a file as it was at some time
    Show(Show),
    /// Take back runs or some changes, and keep all later work
    Undo(Undo),
    /// Make the files what they were at some time, whoever has changed them
    Rewind(Rewind),
    /// Put back the lines that a change dropped, or the files that a run destroyed
    Restore(Restore),
    /// Erase earlier versions of files for good, and free their room
    Forget(Forget),
    /// Credit a file's newest change to you; for an editor's save hook
    Saved { file: PathBuf },
    /// Serve the tools to an agent over MCP on stdio
    Mcp {
        /// List every tool, and not only those that an agent lacks
        #[arg(long)]
        all: bool,
    },
    /// Serve your editor as a language server on stdio, beside its own
    Lsp {
        /// It is the only way, and some editors always name it
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Stand between an editor's agent panel and an agent, so that each conversation is a run
    Acp(Acp),
    /// Create, list and revoke tokens
    #[command(subcommand)]
    Token(Token),
    /// Call any operation with JSON, or list them all
    Call(Call),
    /// Run the daemon in the foreground
    Serve(Serve),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// What the hooks that `connect` installs call
    #[command(hide = true)]
    Hook { agent: Connectable, event: String },
    /// What the daemon starts on the far side of a remote executor
    #[command(hide = true)]
    Helper { assignment: String },
    /// Run an agent, and end all that it started when standard input closes
    #[command(hide = true)]
    Supervise(Supervise),
}

#[derive(Args)]
pub(super) struct Supervise {
    /// Give it no input
    #[arg(long)]
    pub(super) no_input: bool,
    /// Let what it leaves running live until the input closes
    #[arg(long)]
    pub(super) linger: bool,
    /// The workspace that the traced folder is a copy of
    #[arg(long, requires = "trace")]
    pub(super) original: Option<std::path::PathBuf>,
    #[arg(long, num_args = 2, value_names = ["SOCKET", "ROOT"])]
    pub(super) trace: Vec<std::path::PathBuf>,
    /// For `exec`: end nothing, stay while any of it lives, and report to this descriptor
    #[arg(long, requires = "trace")]
    pub(super) keep: Option<i32>,
    #[arg(required = true, trailing_var_arg = true)]
    pub(super) command: Vec<std::ffi::OsString>,
}

#[derive(Args)]
pub(super) struct Open {
    /// The folder [default: the workspace or git repository that you are in, or else this folder]
    pub(super) dir: Option<PathBuf>,
    /// Only print the link
    #[arg(long)]
    pub(super) no_browser: bool,
}

#[derive(Args)]
pub(super) struct Serve {
    /// A folder to open as the owner's active workspace
    pub(super) dir: Option<PathBuf>,
    /// The port on 127.0.0.1; 0, or the default when it is busy, picks a free one
    #[arg(long, default_value_t = DEFAULT_PORT)]
    pub(super) port: u16,
    /// The same for the editor companion; the daemon also runs without it
    #[arg(long, default_value_t = DEFAULT_COMPANION_PORT)]
    pub(super) companion_port: u16,
    /// Write to daemon.log in the home, in place of standard error
    #[arg(long)]
    pub(super) log: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Subcommand)]
pub(super) enum ServiceCommand {
    /// Install a systemd user unit or a launchd agent with this terminal's PATH, and start it
    Install,
    /// Stop the service, and remove it
    Remove,
    /// Say whether the service is installed and running
    Status,
}

#[derive(Args)]
pub(super) struct Find {
    /// Letters of the path, in order
    pub(super) query: Vec<String>,
    /// The most files to list [default: find_limit]
    #[arg(short = 'n', long)]
    pub(super) limit: Option<usize>,
    /// Only files that git tracks
    #[arg(long)]
    pub(super) tracked: bool,
}

#[derive(Args)]
pub(super) struct Search {
    /// A regex in Rust's syntax
    pub(super) pattern: String,
    /// Match any letter case
    #[arg(short, long)]
    pub(super) ignore_case: bool,
    /// Take the pattern as plain text
    #[arg(short = 'F', long)]
    pub(super) literal: bool,
    /// Only files that match this glob; a leading ! leaves them out
    #[arg(short, long)]
    pub(super) glob: Vec<String>,
    /// Lines to show around each match
    #[arg(short = 'C', long, default_value_t = 0)]
    pub(super) context: usize,
    /// The most lines to show [default: search_max_matches]
    #[arg(short, long)]
    pub(super) max_matches: Option<usize>,
}

#[derive(Args)]
pub(super) struct Exec {
    /// The run's title [default: the program's name]
    #[arg(long)]
    pub(super) name: Option<String>,
    /// Run it in this run's worktree
    #[arg(long = "in", value_name = "RUN")]
    pub(super) within: Option<String>,
    /// Give it a worktree of its own: worktree, or an executor of that type
    #[arg(short, long, conflicts_with = "within")]
    pub(super) executor: Option<String>,
    /// Do not trace it, so that it can use sudo, other set-id programs and snaps. Its changes are then inferred
    #[arg(long)]
    pub(super) no_trace: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    pub(super) command: Vec<std::ffi::OsString>,
}

#[derive(Subcommand)]
pub(super) enum Token {
    /// Make a token and print it, once
    Create {
        /// Shown as the author of its changes
        name: String,
        /// What it may do: read, edit, host, steer, launch, admin
        #[arg(long, alias = "scope", value_delimiter = ',', default_value = "read,edit")]
        scopes: Vec<String>,
        /// Whose it is; an agent's saves are guarded by what it has read
        #[arg(long, default_value = "agent", value_parser = ["agent", "person"])]
        kind: String,
        /// Confine it to the open workspace around this folder
        #[arg(long)]
        root: Option<PathBuf>,
    },
    /// List the tokens
    List,
    /// Revoke a token
    Revoke {
        /// Its id, or the start of it
        id: String,
    },
}

#[derive(Args)]
pub(super) struct Call {
    /// Such as editor::git::status
    pub(super) operation: Option<String>,
    /// A JSON object, or - to read one from standard input
    #[arg(default_value = "{}")]
    pub(super) request: String,
}
