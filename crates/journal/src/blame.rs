//! Who wrote each line of a file.

use std::collections::{BTreeMap, HashMap};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, Result};
use sidebench_store::{Author, Basis, Certainty, ChangeId, LineAuthor, Time, Version};
use sidebench_text::{Write, Writer, decode, split_lines};
use sidebench_workspace::files::{PathState, binary, too_large};
use sidebench_workspace::git::LineCommit;
use sidebench_workspace::{Extent, Workspace};

use crate::commits::add_agents;
use crate::sweep::find_moved_lines;
use crate::weaving::FileJournal;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BlameRequest {
    /// Relative to the workspace's root, or absolute inside it.
    pub path: String,
    /// Also ask git about the lines that have no author. That takes longer.
    #[serde(default)]
    pub commits: bool,
}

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
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct BlameRange {
    pub start: usize,
    pub lines: usize,
    pub author: Option<Author>,
    pub change_id: Option<ChangeId>,
    pub at: Option<Time>,
    pub certainty: Option<Certainty>,
    pub basis: Option<Basis>,
    /// With `commits`, for lines that have no author and that a commit holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<LineCommit>,
}

pub fn blame(workspace: &Workspace, request: &BlameRequest) -> Result<Blame> {
    let (mut blame, bytes) = blame_with_bytes(workspace, &request.path)?;
    if request.commits && blame.ranges.iter().any(|range| range.author.is_none()) {
        let commits = commits_of(workspace, &blame.path, &bytes, None)?;
        blame.ranges = blame.ranges.into_iter().flat_map(|range| split_by_commit(range, &commits)).collect();
    }
    Ok(blame)
}

/// By their numbers, the commits of a file's lines, or of `only` one. There are none outside a repository.
pub(crate) fn commits_of(
    workspace: &Workspace,
    path: &str,
    bytes: &[u8],
    only: Option<usize>,
) -> Result<HashMap<usize, LineCommit>> {
    let repository = match workspace.git().repository_of(path, None) {
        Err(error) if error.code == Code::NotARepository => return Ok(HashMap::new()),
        repository => repository?,
    };
    let mut lines = repository.committed_lines(path, bytes, only)?;
    add_agents(&repository, lines.values_mut())?;
    Ok(lines.into_iter().map(|(number, line)| (number, line.commit)).collect())
}

fn split_by_commit(range: BlameRange, commits: &HashMap<usize, LineCommit>) -> Vec<BlameRange> {
    if range.author.is_some() {
        return vec![range];
    }
    let numbers = Vec::from_iter(range.start..range.start + range.lines);
    let pieces = numbers.chunk_by(|line, next| commits.get(line) == commits.get(next));
    pieces
        .map(|piece| BlameRange {
            start: piece[0],
            lines: piece.len(),
            commit: commits.get(&piece[0]).cloned(),
            ..range.clone()
        })
        .collect()
}

/// The journal's blame, and the bytes that it describes.
pub(crate) fn blame_with_bytes(workspace: &Workspace, asked: &str) -> Result<(Blame, Vec<u8>)> {
    let path = workspace.target_path(asked)?;
    workspace.recorder().catch_up(Extent::Workspace);
    let (state, bytes) = match workspace.files().peek(&path) {
        PathState::File { state, bytes: Some(bytes), .. } => (state, bytes),
        PathState::File { .. } => return Err(too_large(&path, workspace.settings().max_file_bytes)),
        PathState::Nothing => return Err(workspace.files().not_found(asked)),
        PathState::Obstacle => {
            return Err(Error::invalid(format!("{asked} is not a readable file"), "Name a text file."));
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
    Ok((Blame { ranges, path, version: state.version }, bytes))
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
                    commit: None,
                });
            }
        }
    }
    ranges
}
