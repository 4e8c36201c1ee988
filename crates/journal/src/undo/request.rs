//! What an undo is asked to take back.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_store::{ChangeId, InvocationId, RunId, UndoId};

use crate::selection::{Scope, Selection};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UndoRequest {
    pub run_id: Option<RunId>,
    /// Narrows `run_id`.
    pub invocation_id: Option<InvocationId>,
    /// Other runs to take back with `run_id`, in the same undo.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub more_runs: Vec<RunWork>,
    /// In place of `run_id`.
    pub change_ids: Option<Vec<ChangeId>>,
    /// In place of `run_id`: takes back an earlier undo, which is redo.
    pub undo_id: Option<UndoId>,
    /// Only these files and folders.
    pub paths: Option<Vec<String>>,
    /// Only these hunks of `journal::diff`.
    pub hunk_ids: Option<Vec<String>>,
    /// Say what would happen, and change nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// If others have since changed some hunks, take out the rest. Without this or `force`, nothing is written then.
    #[serde(default)]
    pub partial: bool,
    /// Also take out hunks that others have since changed, with what they wrote in them.
    #[serde(default)]
    pub force: bool,
    /// Also take back changes that are credited by their timing alone, and so might be someone else's.
    #[serde(default)]
    pub include_inferred: bool,
    /// For a run with a worktree: take back only what has been applied to the workspace, and leave the worktree as it is.
    #[serde(default)]
    pub applied: bool,
    /// End the run first, if it has not ended.
    #[serde(default)]
    pub cancel: bool,
    /// `run_id` itself is asking. It need not have ended, and gets at no hunk but its own.
    #[serde(skip)]
    pub is_by_the_run: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunWork {
    pub run_id: RunId,
    /// Narrows `run_id`.
    pub invocation_id: Option<InvocationId>,
}

impl UndoRequest {
    pub fn run_ids(&self) -> impl Iterator<Item = &RunId> {
        self.run_id.iter().chain(self.more_runs.iter().map(|more| &more.run_id))
    }

    pub(crate) fn selection(&self) -> Selection<'_> {
        Selection {
            run_id: self.run_id.as_ref(),
            invocation_id: self.invocation_id.as_ref(),
            more_runs: &self.more_runs,
            change_ids: self.change_ids.as_deref(),
            undo_id: self.undo_id.as_ref(),
            paths: self.paths.as_deref(),
            scope: Scope::Own,
        }
    }
}
