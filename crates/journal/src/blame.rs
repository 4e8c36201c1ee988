//! Who wrote each line of a file.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;
use sidebench_error::{Error, Result};
use sidebench_store::{Author, Certainty, Time, Version};
use sidebench_text::{Splice, Weave, decode};
use sidebench_workspace::Workspace;
use sidebench_workspace::files::{Looked, PathRequest, binary, not_found, too_large};

use crate::history::History;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Blame {
    pub path: String,
    /// Of the text that the ranges describe.
    pub version: Version,
    /// They cover the file from line 1.
    pub ranges: Vec<BlameRange>,
}

/// Lines that one change wrote. All but `start` and `lines` are null for lines older than the journal.
#[derive(Debug, Serialize, JsonSchema)]
pub struct BlameRange {
    pub start: usize,
    pub lines: usize,
    pub author: Option<Author>,
    pub change_id: Option<i64>,
    pub at: Option<Time>,
    pub certainty: Option<Certainty>,
}

pub fn blame(workspace: &Workspace, request: &PathRequest) -> Result<Blame> {
    let path = workspace.target_path(&request.path)?;
    let turn = workspace.take_turn()?;
    let (state, bytes) = match turn.peek(&path) {
        Looked::File { state, bytes: Some(bytes), .. } => (state, bytes),
        Looked::File { .. } => return Err(too_large(&path, workspace.settings().max_file_bytes)),
        Looked::Nothing => return Err(not_found(&request.path)),
        Looked::Obstacle => {
            return Err(Error::invalid(
                format!("{} is not a readable file", request.path),
                "Name a text file.",
            ));
        }
    };
    let (text, _) = decode(&bytes).map_err(|why| binary(&path, why))?;
    let mut history = workspace
        .store()
        .read(|db| History::weave(db, db.file_history(workspace.id(), &path, i64::MAX)?, &BTreeSet::new()))?;
    drop(turn);

    let mut weave = history.weave.take().unwrap_or_else(|| Weave::new(&text, None));
    let recorded = weave.text();
    // A file that is ignored, or still being written, is ahead of the journal. Its new lines have no author yet.
    if recorded != text {
        weave.apply(i64::MAX, &Splice::between(&recorded, &text), &|_| true);
    }
    let changes: Vec<_> = weave.origins().map(|origin| origin.and_then(|id| history.change(id))).collect();
    let mut start = 1;
    let ranges =
        changes.chunk_by(|a, b| a.map(|change| change.id) == b.map(|change| change.id)).map(|lines| {
            start += lines.len();
            BlameRange {
                start: start - lines.len(),
                lines: lines.len(),
                author: lines[0].map(|change| change.credit.author.clone()),
                change_id: lines[0].map(|change| change.id),
                at: lines[0].map(|change| change.at),
                certainty: lines[0].map(|change| change.credit.certainty),
            }
        });
    Ok(Blame { ranges: ranges.collect(), path, version: state.version })
}
