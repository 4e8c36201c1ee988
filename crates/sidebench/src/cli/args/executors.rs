//! The flags of the commands about worktrees, executors and editors.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::Consent;

#[derive(Args)]
pub(crate) struct Apply {
    /// The start of its title or id [default: the only one with changes to apply]
    pub(crate) run: Option<String>,
    /// Only this file or folder
    #[arg(long)]
    pub(crate) path: Vec<PathBuf>,
    /// Where the two sides changed neighbouring lines, keep both
    #[arg(long)]
    pub(crate) join: bool,
    /// Settle this file's conflict by leaving it as it is in the workspace
    #[arg(long, value_name = "FILE")]
    pub(crate) keep_mine: Vec<PathBuf>,
    /// Settle this file's conflict by taking it whole from the run
    #[arg(long, value_name = "FILE")]
    pub(crate) take_theirs: Vec<PathBuf>,
    #[command(flatten)]
    pub(crate) consent: Consent,
}

#[derive(Args)]
pub(crate) struct Discard {
    /// The start of its title or id
    pub(crate) run: String,
    /// Also if it holds work that has not been applied, which is then lost
    #[arg(long)]
    pub(crate) force: bool,
}

#[derive(Subcommand)]
pub(crate) enum Executors {
    /// List the executors [default]
    List,
    /// Connect to one, and say what is missing there
    Check { name: String },
}

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Editors {
    #[command(subcommand)]
    pub(crate) command: Option<Ide>,
    #[command(flatten)]
    pub(crate) of: OfRun,
}

#[derive(Subcommand)]
pub(crate) enum Ide {
    /// List the editors [default]
    List(OfRun),
    /// Open the workspace, or a run's files, in an editor
    Open {
        /// A file, or FILE:LINE
        file: Option<String>,
        #[command(flatten)]
        of: OfRun,
        /// Its id [default: the saved choice, if it can be used]
        #[arg(short, long)]
        editor: Option<String>,
        /// Only print the link
        #[arg(long)]
        no_browser: bool,
    },
    /// Save the choice of editor
    Default { editor: String },
    /// Stop the embedded editor
    Stop(OfRun),
}

#[derive(Args)]
pub(crate) struct OfRun {
    /// The start of a run's title or id [default: the workspace]
    #[arg(long)]
    pub(crate) run: Option<String>,
}
