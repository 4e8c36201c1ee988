//! The flags of `companion` and `continue`.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{ArgGroup, Args, Subcommand};
use sidebench_companion::Editor;

use super::Limits;

#[derive(Subcommand)]
pub(crate) enum Companion {
    /// Show whether anything is recorded, what is paired, and what is allowed
    Status,
    /// Install the extension in an editor, connect it, and offer to start recording
    Install(ConnectEditor),
    /// Connect an editor that has the extension already
    Connect(ConnectEditor),
    /// Start recording the apps that are allowed
    On,
    /// Stop recording for now
    Pause,
    /// Stop recording
    Off,
    #[command(flatten)]
    Policy(Policy),
    #[command(flatten)]
    History(History),
    /// Print a token for another editor's or a browser's companion
    Pair {
        /// What to list it as; an earlier token with this name stops working
        name: String,
        /// It is for a browser
        #[arg(long)]
        browser: bool,
    },
    /// Revoke what was paired or connected under a name
    Unpair { name: String },
    /// Write the extension to a file, to install it by hand
    Vsix {
        #[arg(default_value = "sidebench.vsix")]
        file: PathBuf,
    },
}

#[derive(Args)]
pub(crate) struct ConnectEditor {
    /// Its command
    #[arg(default_value = "code", ignore_case = true, value_parser = PossibleValuesParser::new(Editor::ALL.map(Editor::command)))]
    pub(crate) editor: String,
    /// What the editor may do with runs: see them, also steer them, or also launch them [default: as now, or steer]
    #[arg(long, value_parser = ["read", "steer", "launch"])]
    pub(crate) access: Option<String>,
    /// Allow this editor and start recording, without asking
    #[arg(long)]
    pub(crate) record: bool,
}

#[derive(Subcommand)]
pub(crate) enum Policy {
    /// Allow an app to be recorded
    Allow {
        /// Its id, an editor's command such as code, or browser
        app: String,
        /// Take that back
        #[arg(long)]
        remove: bool,
    },
    /// Record only in these folders and beneath them
    Workspaces {
        #[arg(required_unless_present = "all")]
        dirs: Vec<PathBuf>,
        /// Record in every folder
        #[arg(long, conflicts_with = "dirs")]
        all: bool,
    },
    /// Record a browser only on these origins
    Origins {
        #[arg(required_unless_present = "all")]
        origins: Vec<String>,
        /// Record it on every origin
        #[arg(long, conflicts_with = "origins")]
        all: bool,
    },
    /// Never record what matches a glob
    Deny {
        /// Such as '*.sql', drafts or ~/work/client
        pattern: String,
        /// Take that back
        #[arg(long)]
        remove: bool,
    },
    /// Go back to the first policy, which allows no app and has no rules
    Reset,
}

#[derive(Subcommand)]
pub(crate) enum History {
    /// List or search your latest episodes of work
    Episodes {
        /// Only episodes with all of these in a path, an app's name or a result
        words: Vec<String>,
        /// Those of every folder [default: the workspace that you are in]
        #[arg(short, long)]
        all: bool,
        /// The most episodes to list
        #[arg(short = 'n', long, default_value_t = 10)]
        limit: u32,
    },
    /// Show the newest observations as they are stored
    Log {
        /// The most to show
        #[arg(short = 'n', long, default_value_t = 30)]
        limit: u32,
    },
    /// Delete recorded activity for good
    Delete(Delete),
}

#[derive(Args)]
#[command(group = ArgGroup::new("what").required(true).args(["all", "root", "app", "episode", "last", "from"]))]
pub(crate) struct Delete {
    /// Everything
    #[arg(long)]
    pub(crate) all: bool,
    /// All in or beneath a folder, or of a browser's origin
    #[arg(long, value_name = "DIR")]
    pub(crate) root: Option<String>,
    /// All of one app
    #[arg(long)]
    pub(crate) app: Option<String>,
    /// One episode: its id, or the start of it
    #[arg(long, value_name = "ID")]
    pub(crate) episode: Option<String>,
    /// The last while, such as 30m, 2h or 3d
    #[arg(long, value_name = "SPAN")]
    pub(crate) last: Option<jiff::Span>,
    /// From a time such as "2030-01-31 09:00"
    #[arg(long, value_name = "TIME", requires = "to")]
    pub(crate) from: Option<String>,
    /// Up to this time, or through this day
    #[arg(long, value_name = "TIME", requires = "from")]
    pub(crate) to: Option<String>,
    /// Ask nothing; without a terminal, nothing is asked anyway
    #[arg(short, long)]
    pub(crate) yes: bool,
}

#[derive(Args)]
pub(crate) struct Continue {
    /// Launch this agent with the brief, and follow it [default: only print the brief]
    pub(crate) agent: Option<String>,
    /// What it should do, or - to read that from standard input [default: continue what you were doing]
    pub(crate) prompt: Vec<String>,
    #[command(flatten)]
    pub(crate) limits: Limits,
    /// Print the run's id, and leave it running
    #[arg(short, long, requires = "agent")]
    pub(crate) detach: bool,
}
