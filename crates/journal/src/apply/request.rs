//! What an apply is asked to do, and what it answers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_store::{ChangeKind, RunId, Version};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ApplyRequest {
    pub run_id: RunId,
    /// Say what would happen, and change nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// Go by what has been reported: connect to no executor, and look at no file that seems unchanged.
    #[serde(default)]
    pub as_reported: bool,
    /// Only these files and folders. The rest stays to be applied.
    pub paths: Option<Vec<String>>,
    /// Keep both of two changes that touch, with no unchanged line between them.
    #[serde(default)]
    pub join: bool,
    /// What is to become of files that are in conflict. They then count as applied.
    #[serde(default)]
    pub settlements: Vec<Settlement>,
    /// The `stamp` of each file in a preview. If the apply would do anything else, it is refused as `stale`.
    pub expected_stamps: Option<Vec<String>>,
    /// Give the `sides` of each conflict.
    #[serde(default)]
    pub texts: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settlement {
    pub path: String,
    /// Take one side's file whole, also if that side deleted it.
    pub keep: Option<Side>,
    /// In place of `keep`: the file's text.
    pub content: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ApplySide")]
pub enum Side {
    Workspace,
    Run,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Applied {
    pub run_id: RunId,
    /// The workspace now has these changes. False for a dry run, and on a conflict.
    pub applied: bool,
    /// Some file has changed in a way that cannot be merged, and nothing was written.
    pub conflict: bool,
    /// Those that it changes, settles or cannot change, in path order. Empty if nothing is left to apply.
    pub files: Vec<AppliedFile>,
    /// On a conflict, what to do next.
    pub hint: Option<String>,
    /// Set if the workspace is on another branch than when the run started. Ask the person before applying.
    pub branch_change: Option<BranchChange>,
    /// Why this may not be all of the run's work, or not what the person expects.
    pub warnings: Vec<String>,
}

/// `HEAD` stands for no branch.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct BranchChange {
    pub from: String,
    pub to: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct AppliedFile {
    /// In the workspace.
    pub path: String,
    /// Where it is moved from.
    pub from: Option<String>,
    pub kind: ChangeKind,
    /// The workspace's own changes to it are merged in.
    pub merged: bool,
    pub conflict: bool,
    /// Set on a conflict.
    pub reason: Option<ConflictReason>,
    /// It was in conflict, and `join` or a settlement has decided it.
    pub settled: bool,
    /// Set on a conflict, if the workspace has the file.
    pub disk_version: Option<Version>,
    /// On a conflict, the diff from the workspace's text to the worktree's.
    pub conflict_patch: Option<String>,
    /// If the changes only touch, the diff from the workspace's text to the one with both.
    pub joined_patch: Option<String>,
    /// On a conflict in a text file that both sides have, if `texts` was sent.
    pub sides: Option<Sides>,
    /// What it does to the workspace's file. Empty for a binary or secret one, and once the patches come to `max_diff_bytes`.
    pub patch: String,
    pub added: u32,
    pub removed: u32,
    /// False if the workspace's file is secret or large, and there is no room to keep it.
    pub undoable: bool,
    /// Stands for both sides' files and the branch as they are, whatever is settled.
    pub stamp: String,
}

/// The texts for `editor::merge`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ApplySides")]
pub struct Sides {
    pub base: String,
    pub workspace: String,
    pub run: String,
}

/// Later releases may add reasons.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ConflictReason {
    SameLines,
    /// The two sides changed neighbouring lines. `join` keeps both.
    Touching,
    BothCreated,
    BothMoved,
    DeletedInWorkspace,
    DeletedByRun,
    /// Both changed it, and it is binary, secret, too large or a symlink.
    NotMergeable,
    /// Both changed it, and its `merge` attribute tells git not to merge it by lines.
    MergeAttribute,
    /// The run reset its copy of the file, which held uncommitted work from the workspace.
    ResetByRun,
    /// The run ended in the middle of a git conflict in it.
    Unresolved,
    PathTaken,
    ReadOnly,
}
