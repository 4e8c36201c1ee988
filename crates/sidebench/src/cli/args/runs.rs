//! The flags of the commands that start and steer agents.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::Consent;
use crate::connect::ConnectTarget;

#[derive(Args)]
pub(crate) struct Run {
    /// claude, codex, copilot, gemini, opencode, or one of your own
    pub(crate) agent: String,
    /// What it should do, or - to read that from standard input. @FILE and @FILE:10-20 point at a file or its lines
    #[arg(required = true)]
    pub(crate) prompt: Vec<String>,
    /// The run's title [default: the start of the prompt]
    #[arg(long)]
    pub(crate) name: Option<String>,
    #[command(flatten)]
    pub(crate) extras: Extras,
    #[command(flatten)]
    pub(crate) limits: Limits,
    /// Do not let it ask questions, as is the default for `-p all` without a terminal
    #[arg(long)]
    pub(crate) unattended: bool,
    /// Print the run's id, and leave it running
    #[arg(short, long)]
    pub(crate) detach: bool,
}

#[derive(Args)]
pub(crate) struct Extras {
    /// One of the models that `sidebench options` lists
    #[arg(short, long)]
    pub(crate) model: Option<String>,
    /// One of its modes, such as plan
    #[arg(long)]
    pub(crate) mode: Option<String>,
    /// How hard it thinks
    #[arg(long)]
    pub(crate) effort: Option<String>,
    /// Any other of its options
    #[arg(long, value_name = "ID=VALUE")]
    pub(crate) option: Vec<String>,
    /// A PNG, JPEG, GIF or WebP to show it
    #[arg(short, long, value_name = "FILE")]
    pub(crate) image: Vec<PathBuf>,
}

#[derive(Args)]
pub(crate) struct Options {
    /// The agent, which is started to ask it
    #[arg(required_unless_present = "run")]
    pub(crate) agent: Option<String>,
    /// What this run's agent offers, and what is in force there
    #[arg(long, conflicts_with = "agent")]
    pub(crate) run: Option<String>,
}

#[derive(Args)]
pub(crate) struct Answer {
    /// The start of its title or id
    pub(crate) run: String,
    /// The answer to the first field, or FIELD=ANSWER for each [default: show the question]
    pub(crate) answers: Vec<String>,
    /// Give no answer, and let it go on
    #[arg(long, conflicts_with = "answers")]
    pub(crate) decline: bool,
}

#[derive(Args)]
pub(crate) struct Limits {
    /// What it may do unasked: nothing, edit files in the workspace, or everything [default: its definition's, or ask]
    #[arg(short, long, value_parser = ["ask", "edits", "all"])]
    pub(crate) permissions: Option<String>,
    /// The most seconds that each invocation may take
    #[arg(long, value_name = "SECONDS")]
    pub(crate) timeout: Option<std::num::NonZeroU32>,
    /// Where it executes: worktree, or a name from `sidebench executors` [default: local]
    #[arg(short, long)]
    pub(crate) executor: Option<String>,
    /// Do not trace it, so that it can use sudo, other set-id programs and snaps. Its commands' changes are then inferred
    #[arg(long)]
    pub(crate) no_trace: bool,
}

#[derive(Args)]
pub(crate) struct Runs {
    /// The start of a run's title or id
    pub(crate) run: Option<String>,
    /// Follow that run until it ends, and answer what it asks
    #[arg(short, long, requires = "run")]
    pub(crate) follow: bool,
    /// Only runs that read or wrote this file
    #[arg(long, conflicts_with = "run")]
    pub(crate) path: Option<PathBuf>,
    /// The most runs to list
    #[arg(short = 'n', long, default_value_t = 20)]
    pub(crate) limit: u32,
}

#[derive(Args)]
pub(crate) struct Resume {
    /// The start of its title or id
    pub(crate) run: String,
    /// What it should do, or - to read that from standard input [default: go on]
    pub(crate) prompt: Vec<String>,
    /// Put the prompt into the turn that is under way, and do not queue it
    #[arg(short, long, requires = "prompt")]
    pub(crate) steer: bool,
    #[command(flatten)]
    pub(crate) extras: Extras,
    /// For a playbook: only send the prompt, and take none of the steps that are left
    #[arg(long, requires = "prompt")]
    pub(crate) prompt_only: bool,
    /// Print the run's id, and leave it running
    #[arg(short, long)]
    pub(crate) detach: bool,
}

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Attention {
    #[command(subcommand)]
    pub(crate) decision: Option<Decision>,
    /// Also list the items that are resolved, snoozed or expected
    #[arg(short, long)]
    pub(crate) all: bool,
}

#[derive(Subcommand)]
pub(crate) enum Decision {
    /// Keep an item listed, but stop counting it
    #[command(alias = "ack")]
    Acknowledge(Item),
    /// Hide an item
    Resolve(Item),
    /// Hide an item for a while
    Snooze(TimedItem),
    /// Hide an item for a while, with a note that says why it is expected
    Expect(TimedItem),
    /// Open an item again
    Undo { item: String },
    /// List every decision about an item
    History { item: String },
}

#[derive(Args)]
pub(crate) struct Item {
    /// Its id, or the start of it
    pub(crate) item: String,
    /// Why
    #[arg(long)]
    pub(crate) note: Option<String>,
}

#[derive(Args)]
pub(crate) struct TimedItem {
    #[command(flatten)]
    pub(crate) item: Item,
    /// How long, such as 30m, 2h or 3d
    #[arg(long = "for", value_name = "SPAN", default_value = "1h")]
    pub(crate) span: jiff::Span,
}

#[derive(Args)]
pub(crate) struct Connect {
    /// An agent, or an editor
    #[arg(ignore_case = true)]
    pub(crate) agent: ConnectTarget,
    /// Take Sidebench out of the agent's settings again
    #[arg(long)]
    pub(crate) remove: bool,
    #[command(flatten)]
    pub(crate) consent: Consent,
}

#[derive(Args)]
pub(crate) struct Acp {
    /// Do not trace it, so that it can use sudo, other set-id programs and snaps. Its commands' changes are then inferred
    #[arg(long)]
    pub(crate) no_trace: bool,
    /// A built-in agent, one of yours, or any program that speaks ACP; and then more arguments for it
    #[arg(required = true, trailing_var_arg = true, value_name = "AGENT")]
    pub(crate) command: Vec<std::ffi::OsString>,
}

#[derive(Args)]
pub(crate) struct Trust {
    /// The folder [default: the workspace that you are in]
    pub(crate) dir: Option<PathBuf>,
    /// Take the trust back
    #[arg(long)]
    pub(crate) revoke: bool,
    /// List the trusted workspaces
    #[arg(long, conflicts_with_all = ["dir", "revoke"])]
    pub(crate) list: bool,
}
