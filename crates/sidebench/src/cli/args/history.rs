//! The flags of the commands that read the journal, and take changes back.

use std::path::PathBuf;

use clap::Args;
use sidebench_store::ChangeId;

#[derive(Args)]
pub(crate) struct Log {
    /// Only this file or folder
    pub(crate) path: Option<PathBuf>,
    /// Only this run's: the start of its title or id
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
pub(crate) struct Blame {
    pub(crate) file: PathBuf,
    /// Only these lines: 40, 40,60 or 40,+5
    #[arg(short = 'L', value_name = "START,END")]
    pub(crate) lines: Vec<String>,
}

#[derive(Args)]
pub(crate) struct Subject {
    /// Only the run's last invocation; RUN.2 names its second
    #[arg(long)]
    pub(crate) last: bool,
    /// These changes in place of a run, by their ids in the log
    #[arg(long, value_delimiter = ',', conflicts_with_all = ["run", "last"])]
    pub(crate) change: Vec<ChangeId>,
    /// Only this file or folder
    #[arg(long)]
    pub(crate) path: Vec<PathBuf>,
}

#[derive(Args)]
pub(crate) struct Undo {
    /// The start of a run's title or id [default: the newest run that still has work in the files; in a run, that run]
    pub(crate) run: Vec<String>,
    #[command(flatten)]
    pub(crate) subject: Subject,
    /// Take back an earlier undo in place of a run [default: the newest]
    #[arg(long, value_name = "UNDO", num_args = 0..=1, default_missing_value = "", conflicts_with_all = ["run", "change", "last"])]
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
    pub(crate) change: Option<String>,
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
    /// The start of a run's title or id [default: the newest run that has work left; in a run, that run]
    pub(crate) run: Option<String>,
    /// A second run, to compare their results; or only these files and folders
    #[arg(value_name = "RUN|PATH")]
    pub(crate) rest: Vec<String>,
    /// Files and folders, where a name could be a run's too
    #[arg(last = true, value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,
    /// Only count the lines of each file
    #[arg(long)]
    pub(crate) stat: bool,
    /// The lines of context
    #[arg(short = 'U', long, value_name = "LINES", default_value_t = 3)]
    pub(crate) unified: usize,
    #[command(flatten)]
    pub(crate) subject: Subject,
    /// Everyone's net change since then, in place of a run's; WHEN is as for rewind
    #[arg(long, value_name = "WHEN", conflicts_with_all = ["last", "change"])]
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
