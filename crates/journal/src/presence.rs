//! Whether the work of a run is still in a workspace's files.

use sidebench_error::Result;
use sidebench_store::RunId;
use sidebench_text::HunkState;
use sidebench_workspace::Workspace;

use crate::diff::net_file;
use crate::selection::Selection;

/// The greatest that any hunk has counts for the run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum WorkPresence {
    /// It changed nothing, or only made files that it deleted again.
    Nothing,
    Undone,
    /// Git, a program or later work has taken it out of the files.
    Elsewhere,
    Present,
}

/// The caller has caught up.
pub fn presence_of_work(workspace: &Workspace, run_id: &RunId) -> Result<WorkPresence> {
    let settings = workspace.settings();
    let mut presence = WorkPresence::Nothing;
    for file in (Selection { run_id: Some(run_id), ..Selection::default() }).files(workspace)? {
        for hunk in net_file(workspace, &file, &settings, false)?.iter().flat_map(|file| &file.hunks) {
            presence = presence.max(match hunk.state {
                HunkState::Undone => WorkPresence::Undone,
                HunkState::Elsewhere => WorkPresence::Elsewhere,
                HunkState::Changed if hunk.is_wiped || hunk.is_replaced => WorkPresence::Elsewhere,
                HunkState::Applied | HunkState::Changed => return Ok(WorkPresence::Present),
            });
        }
    }
    Ok(presence)
}
