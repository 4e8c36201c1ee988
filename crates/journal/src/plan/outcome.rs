//! What an undo, a restore or a rewind reports.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_store::{Kept, UndoId};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Undone {
    /// The workspace that these files are in, which may be the run's worktree.
    pub root: String,
    /// Undo this to redo. Null for a dry run, and when no file was changed.
    pub undo_id: Option<UndoId>,
    pub files: Vec<UndoneFile>,
    /// For an undo in a worktree: the workspace's files, from which it takes what had been applied.
    pub workspace_files: Vec<UndoneFile>,
    /// Every file was reverted.
    pub complete: bool,
    /// Nothing is written, because only a part could be. The files say what `partial` would do.
    pub held_back: bool,
    /// What else could not be done.
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct UndoneFile {
    /// Where the file was when the undo began.
    pub path: String,
    pub outcome: Outcome,
    /// False if it is left as it is, because it was kept or had been reverted before.
    pub changed: bool,
    /// What the undo does to it. Empty for a binary, secret or ignored file, and past `max_diff_bytes`.
    pub patch: String,
    /// Why it was not wholly reverted.
    pub reasons: Vec<KeptReason>,
    /// With the reason `elsewhere`: where the work is, such as "the stash stash@{0}" or "the branch work".
    pub elsewhere: Option<String>,
    /// Git's index held the work that was taken back, and no longer does.
    pub unstaged: bool,
    /// Where it is moved back to.
    pub moved_to: Option<String>,
    /// The undo deletes it.
    pub deleted: bool,
    /// For a secret, large or ignored file: the size of what comes back. With the reason `not_stored`: why it cannot, or
    /// why what is there now could not be kept in its turn.
    pub kept: Option<Kept>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Reverted,
    Partial,
    Kept,
    Unavailable,
}

/// `changed_since` gives way to `force`, and `inferred` to `include_inferred`. `in_use` means that a program has the file
/// open. Later releases may add reasons.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum KeptReason {
    ChangedSince,
    Elsewhere,
    Inferred,
    InUse,
    NotStored,
    PathTaken,
    NotWritable,
}
