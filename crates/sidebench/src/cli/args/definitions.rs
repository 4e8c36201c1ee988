//! The flags of `agent`, `skill`, `playbook` and `schedule`.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::Limits;

#[derive(Subcommand)]
pub(crate) enum Playbook {
    /// Run one, and follow it
    Run {
        name: String,
        /// Its arguments
        #[arg(value_name = "NAME=VALUE")]
        args: Vec<String>,
        /// Added to the first prompt that an agent gets
        #[arg(long)]
        prompt: Option<String>,
        #[command(flatten)]
        limits: Limits,
        /// Print the run's id, and leave it running
        #[arg(short, long)]
        detach: bool,
    },
    #[command(flatten)]
    Definition(Definition),
}

#[derive(Subcommand)]
pub(crate) enum Definition {
    /// List them, which is the default
    List,
    /// Print one's file
    Show {
        #[command(flatten)]
        named: Named,
        /// An earlier version
        #[arg(long)]
        version: Option<u32>,
    },
    /// Write or change one in $VISUAL or $EDITOR
    Edit {
        #[command(flatten)]
        named: Named,
        /// Why
        #[arg(short, long)]
        message: Option<String>,
    },
    /// Check a file, and save it under a name
    Save {
        #[command(flatten)]
        named: Named,
        /// The file, or - for standard input
        file: PathBuf,
        /// Why
        #[arg(short, long)]
        message: Option<String>,
    },
    /// List one's versions, each with what it changed
    Versions(Named),
    /// Save an earlier version again
    Rollback {
        #[command(flatten)]
        named: Named,
        version: u32,
    },
    /// Delete one's file; its versions are kept
    Delete(Named),
}

#[derive(Args)]
pub(crate) struct Named {
    pub(crate) name: String,
    /// The one in this workspace's .sidebench [default: the one in use, or else the home's]
    #[arg(short, long)]
    pub(crate) workspace: bool,
    /// The one in Sidebench's home
    #[arg(long, conflicts_with = "workspace")]
    pub(crate) home: bool,
}

#[derive(Subcommand)]
pub(crate) enum Schedule {
    /// List them, which is the default
    List,
    /// Make one
    Add {
        name: String,
        #[command(flatten)]
        settings: ScheduleSettings,
    },
    /// Change one; what is left out stays
    Update {
        /// Its name, its id or the start of that
        schedule: String,
        /// Another name
        #[arg(long)]
        name: Option<String>,
        #[command(flatten)]
        settings: ScheduleSettings,
    },
    /// List when one fired or was skipped, and why
    History { schedule: String },
    /// Fire one now, and follow its run
    Run { schedule: String },
    /// Let one fire again
    Enable { schedule: String },
    /// Keep one from firing
    Disable { schedule: String },
    /// Delete one; its runs stay
    Delete { schedule: String },
    /// Print the next times of a trigger
    Preview(When),
}

#[derive(Args)]
pub(crate) struct When {
    /// Minute, hour, day of the month, month and day of the week, such as "30 2 * * 1-5"
    #[arg(long, group = "trigger")]
    pub(crate) cron: Option<String>,
    /// For --cron and --at, such as Europe/Berlin [default: the local one]
    #[arg(long, conflicts_with = "every")]
    pub(crate) timezone: Option<String>,
    /// An interval, such as 30m or 6h
    #[arg(long, group = "trigger", value_name = "SPAN")]
    pub(crate) every: Option<jiff::Span>,
    /// One time, such as "2030-01-31 09:00", with or without an offset
    #[arg(long, group = "trigger", value_name = "TIME")]
    pub(crate) at: Option<String>,
}

#[derive(Args)]
pub(crate) struct ScheduleSettings {
    #[command(flatten)]
    pub(crate) when: When,
    /// The agent to launch, with --prompt
    #[arg(long, conflicts_with = "playbook")]
    pub(crate) agent: Option<String>,
    /// The playbook to launch
    #[arg(long)]
    pub(crate) playbook: Option<String>,
    /// What the agent should do
    #[arg(long)]
    pub(crate) prompt: Option<String>,
    /// The playbook's arguments
    #[arg(value_name = "NAME=VALUE")]
    pub(crate) args: Vec<String>,
    #[command(flatten)]
    pub(crate) limits: Limits,
    /// For times that passed while Sidebench was not running [default: skip]
    #[arg(long, value_parser = ["skip", "run_once"])]
    pub(crate) missed: Option<String>,
    /// For a time that comes while its last run has not ended [default: skip]
    #[arg(long, value_parser = ["skip", "allow"])]
    pub(crate) overlap: Option<String>,
    /// Stop after starting this many runs
    #[arg(long)]
    pub(crate) max_runs: Option<u32>,
}
