//! Says where git has put work that is no longer in its file: in a stash, or on a branch.

use sidebench_error::Result;
use sidebench_store::{Change, ChangeId};
use sidebench_text::{HunkState, NetHunk};
use sidebench_workspace::Workspace;

/// Names the place, in words that can follow "it is in".
pub(super) fn place_of_hunk(workspace: &Workspace, hunk: &NetHunk) -> Result<Option<String>> {
    let Some(id) = hunk.overruled_by else { return Ok(None) };
    Ok(workspace.store().read(|db| db.change(ChangeId(id)))?.and_then(|change| match hunk.state {
        HunkState::Elsewhere => Some(place_parked_by(workspace, &change)),
        _ => {
            change.exported_to.map(|path| format!("{path}, to which {} moved it", change.credit.author.name))
        }
    }))
}

pub(super) fn place_parked_by(workspace: &Workspace, change: &Change) -> String {
    match (&change.stash, &change.head_move) {
        (Some(commit), _) => match workspace.git().stash_name(&change.path, commit) {
            Some(name) => format!("the stash {name}"),
            None => format!("a stash that has been dropped, the commit {}", &commit[..commit.len().min(12)]),
        },
        (None, Some(head_move)) => head_move.origin.clone(),
        (None, None) => "another commit".into(),
    }
}
