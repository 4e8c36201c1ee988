//! The flags of the commands that read the journal, and take changes back.

use std::path::PathBuf;

use clap::Args;
use sidebench_store::ChangeId;

#[derive(Args)]
pub(crate) struct Log {
    /// Only this file or folder
    pub(crate) path: Option<PathBuf>,
    /// Only this run's: its title, its id or the start of that
    #[arg(long)]
    pub(crate) run: Option<String>,
    /// Only changes since then; WHEN is as for rewind
    #[arg(long, value_name = "WHEN")]
    pub(crate) since: Option<String>,
    /// The most changes to list
    #[arg(short = 'n', long, default_value_t = 30)]
    pub(crate) limit: u32,
    /// Only changes with a lower id
    #[arg(long)]
    pub(crate) before: Option<ChangeId>,
    /// List every file that a switch, a pull or another move of HEAD brought
    #[arg(long)]
    pub(crate) all: bool,
    /// Show each patch
    #[arg(short, long)]
    pub(crate) patch: bool,
}

#[derive(Args)]
pub(crate) struct Subject {
    /// A run's title, its id or the start of that [default: the newest run that wrote something]
    pub(crate) run: Option<String>,
    /// These changes in place of a run, by their ids in the log
    #[arg(long, value_delimiter = ',', conflicts_with = "run")]
    pub(crate) change: Vec<ChangeId>,
    /// Only this file or folder
    #[arg(long)]
    pub(crate) path: Vec<PathBuf>,
}

#[derive(Args)]
pub(crate) struct Undo {
    #[command(flatten)]
    pub(crate) subject: Subject,
    /// Take back an earlier undo in place of a run [default: the newest]
    #[arg(long, value_name = "UNDO", num_args = 0..=1, default_missing_value = "", conflicts_with_all = ["run", "change"])]
    pub(crate) redo: Option<String>,
    /// Only these hunks, by their ids in the diff
    #[arg(long, value_delimiter = ',')]
    pub(crate) hunk: Vec<String>,
    /// If others have changed some hunks since, take out the rest
    #[arg(long)]
    pub(crate) partial: bool,
    /// Also take out hunks that others have changed since, with what they wrote in them
    #[arg(long)]
    pub(crate) force: bool,
    /// Also take back changes that are credited by timing alone
    #[arg(long)]
    pub(crate) include_inferred: bool,
    /// For a run with a worktree: only what has been applied, and leave the worktree as it is
    #[arg(long)]
    pub(crate) applied: bool,
    /// End the run first, if it has not ended
    #[arg(long)]
    pub(crate) cancel: bool,
    #[command(flatten)]
    pub(crate) consent: Consent,
}

#[derive(Args)]
pub(crate) struct Restore {
    /// Its id in the log
    #[arg(required_unless_present = "stash")]
    pub(crate) change: Option<ChangeId>,
    /// In place of a change: put back the stash entry that this attention item is about
    #[arg(long, value_name = "ITEM", conflicts_with_all = ["change", "dry_run"])]
    pub(crate) stash: Option<String>,
    #[command(flatten)]
    pub(crate) consent: Consent,
}

#[derive(Args)]
pub(crate) struct Consent {
    /// Only show what would happen
    #[arg(short = 'n', long)]
    pub(crate) dry_run: bool,
    /// Ask nothing; without a terminal, nothing is asked anyway
    #[arg(short, long)]
    pub(crate) yes: bool,
}

#[derive(Args)]
pub(crate) struct Diff {
    #[command(flatten)]
    pub(crate) subject: Subject,
    /// Everyone's net change since then, in place of a run's; WHEN is as for rewind
    #[arg(long, value_name = "WHEN", conflicts_with_all = ["run", "change"])]
    pub(crate) since: Option<String>,
}

#[derive(Args)]
pub(crate) struct Rewind {
    /// Such as 20m, "2 hours ago", 14:30, yesterday or a date; or a change's id or a run, for just before it
    pub(crate) when: String,
    /// Only these files and folders
    pub(crate) path: Vec<PathBuf>,
    #[command(flatten)]
    pub(crate) consent: Consent,
}

#[derive(Args)]
pub(crate) struct Show {
    pub(crate) file: PathBuf,
    /// The moment; WHEN is as for rewind
    #[arg(long, value_name = "WHEN")]
    pub(crate) at: String,
}

#[derive(Args)]
pub(crate) struct Forget {
    /// Only this file or folder [default: the whole workspace]
    pub(crate) path: Option<PathBuf>,
    /// Only the kept files: the earlier bytes of secret, large and ignored files
    #[arg(long)]
    pub(crate) kept: bool,
    /// Ask nothing; it is needed without a terminal
    #[arg(short, long)]
    pub(crate) yes: bool,
}
