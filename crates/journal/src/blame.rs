//! Who wrote each line of a file.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Error, Result};
use sidebench_store::{Author, Basis, Certainty, ChangeId, LineAuthor, Time, Version};
use sidebench_text::{Write, Writer, decode, split_lines};
use sidebench_workspace::files::{PathState, binary, too_large};
use sidebench_workspace::{Extent, PathRequest, Workspace};

use crate::sweep::find_moved_lines;
use crate::weaving::FileJournal;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Blame {
    pub path: String,
    /// Of the text that the ranges describe.
    pub version: Version,
    /// They cover the file from line 1.
    pub ranges: Vec<BlameRange>,
}

/// Lines that one change wrote. All but `start` and `lines` are null for lines that are older than the
/// journal, or that git brought from a commit.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct BlameRange {
    pub start: usize,
    pub lines: usize,
    pub author: Option<Author>,
    pub change_id: Option<ChangeId>,
    pub at: Option<Time>,
    pub certainty: Option<Certainty>,
    pub basis: Option<Basis>,
}

pub fn blame(workspace: &Workspace, request: &PathRequest) -> Result<Blame> {
    let path = workspace.target_path(&request.path)?;
    workspace.recorder().catch_up(Extent::Workspace);
    let (state, bytes) = match workspace.files().peek(&path) {
        PathState::File { state, bytes: Some(bytes), .. } => (state, bytes),
        PathState::File { .. } => return Err(too_large(&path, workspace.settings().max_file_bytes)),
        PathState::Nothing => return Err(workspace.files().not_found(&request.path)),
        PathState::Obstacle => {
            return Err(Error::invalid(
                format!("{} is not a readable file", request.path),
                "Name a text file.",
            ));
        }
    };
    let (text, _) = decode(&bytes).map_err(|why| binary(&path, why))?;

    find_moved_lines(workspace);
    let store = workspace.store();
    let names = store.read(|db| db.file_names(workspace.id(), &path, ChangeId::MAX))?;
    let ranges = FileJournal { store, workspace: workspace.id(), names: &names }.with_weave(|woven| {
        let Some(woven) = woven else {
            return Ok(ranges(std::iter::repeat_n(None, split_lines(&text).len()), &BTreeMap::new()));
        };
        let version = state.version.key();
        if woven.weave.version() == version {
            return Ok(ranges(woven.weave.authors(), &woven.authors));
        }
        // A file that is ignored, or still being written, is ahead of the journal. Its new lines have no author yet.
        woven.weave.write(&Write {
            change: ChangeId::MAX.0,
            writer: Writer::Nobody,
            version,
            text: &text,
            imports: &[],
        });
        let found = ranges(woven.weave.authors(), &woven.authors);
        woven.weave.roll_back(ChangeId::MAX.0);
        Ok(found)
    })?;
    Ok(Blame { ranges, path, version: state.version })
}

fn ranges(
    lines: impl Iterator<Item = Option<i64>>,
    authors: &BTreeMap<ChangeId, LineAuthor>,
) -> Vec<BlameRange> {
    let mut ranges: Vec<BlameRange> = Vec::new();
    for (start, change_id) in (1..).zip(lines.map(|id| id.map(ChangeId))) {
        match ranges.last_mut() {
            Some(last) if last.change_id == change_id => last.lines += 1,
            _ => {
                let author = change_id.and_then(|id| authors.get(&id));
                ranges.push(BlameRange {
                    start,
                    lines: 1,
                    author: author.map(|author| author.author.clone()),
                    change_id: change_id.filter(|_| author.is_some()),
                    at: author.map(|author| author.at),
                    certainty: author.map(|author| author.certainty),
                    basis: author.map(|author| author.basis),
                });
            }
        }
    }
    ranges
}
