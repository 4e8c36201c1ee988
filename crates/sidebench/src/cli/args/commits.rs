//! The flags of the commands that make and explain commits.

use std::path::PathBuf;

use clap::Args;

#[derive(Args)]
pub(crate) struct Commit {
    /// The start of a run's title or id [default: the only author with uncommitted work; in a run, that run]
    pub(crate) run: Option<String>,
    /// Only the run's last invocation; RUN.2 names its second
    #[arg(long)]
    pub(crate) last: bool,
    /// Your own work, and that of programs which Sidebench knew nothing of
    #[arg(long, conflicts_with_all = ["run", "hunk", "last"])]
    pub(crate) mine: bool,
    /// The message [default: your editor opens]
    #[arg(short, long)]
    pub(crate) message: Vec<String>,
    /// Only this file or folder
    #[arg(long)]
    pub(crate) path: Vec<PathBuf>,
    /// Only these hunks, by their ids in the diff
    #[arg(long, value_delimiter = ',')]
    pub(crate) hunk: Vec<String>,
    /// Take along others' uncommitted lines that the work rests on, or that have since changed it
    #[arg(long)]
    pub(crate) with_others: bool,
    /// Only show what would be committed
    #[arg(short = 'n', long)]
    pub(crate) dry_run: bool,
}
