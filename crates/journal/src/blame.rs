//! Who wrote each line of a file.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use sidebench_error::{Error, Result};
use sidebench_store::{Author, Certainty, LineAuthor, Time, Version};
use sidebench_text::{Write, Writer, decode, split_lines};
use sidebench_workspace::Workspace;
use sidebench_workspace::files::{Looked, PathRequest, binary, not_found, too_large};

use crate::sweep;
use crate::weaving::FileJournal;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Blame {
    pub path: String,
    /// Of the text that the ranges describe.
    pub version: Version,
    /// They cover the file from line 1.
    pub ranges: Vec<BlameRange>,
}

/// Lines that one change wrote. All but `start` and `lines` are null for lines that are older than the
/// journal, or that git brought from a commit.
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
    drop(turn);

    // Lines that were moved here from another file are found by the sweep.
    if let Err(error) = sweep(workspace) {
        tracing::warn!("blame may not know of lines that were moved between files: {error}");
    }
    let store = workspace.store();
    let names = store.read(|db| db.file_names(workspace.id(), &path, i64::MAX))?;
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
            change: i64::MAX,
            writer: Writer::Nobody,
            version,
            text: &text,
            imports: &[],
        });
        let found = ranges(woven.weave.authors(), &woven.authors);
        woven.weave.roll_back(i64::MAX);
        Ok(found)
    })?;
    Ok(Blame { ranges, path, version: state.version })
}

fn ranges(lines: impl Iterator<Item = Option<i64>>, authors: &BTreeMap<i64, LineAuthor>) -> Vec<BlameRange> {
    let mut ranges: Vec<BlameRange> = Vec::new();
    for (start, change_id) in (1..).zip(lines) {
        match ranges.last_mut() {
            Some(last) if last.change_id == change_id => last.lines += 1,
            _ => {
                let author = change_id.and_then(|id| authors.get(&id));
                ranges.push(BlameRange {
                    start,
                    lines: 1,
                    author: author.map(|it| it.author.clone()),
                    change_id: change_id.filter(|_| author.is_some()),
                    at: author.map(|it| it.at),
                    certainty: author.map(|it| it.certainty),
                });
            }
        }
    }
    ranges
}
