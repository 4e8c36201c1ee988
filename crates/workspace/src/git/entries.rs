//! What git's status consists of.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct GitStatus {
    /// Null when HEAD is detached.
    pub branch: Option<String>,
    pub upstream: Option<String>,
    pub ahead: u32,
    pub behind: u32,
    pub clean: bool,
    pub entries: Vec<StatusEntry>,
    /// Null before the first commit.
    pub head: Option<Head>,
    pub stashes: u32,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Head {
    pub sha: String,
    pub subject: String,
    /// It has several parents.
    pub is_merge: bool,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct StatusEntry {
    pub path: String,
    /// The index against HEAD.
    pub index: GitState,
    /// The disk against the index.
    pub worktree: GitState,
    pub staged: bool,
    pub renamed_from: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum GitState {
    Modified,
    Added,
    Deleted,
    Renamed,
    Copied,
    Untracked,
    Conflicted,
    Unchanged,
}

impl GitStatus {
    pub(super) fn put_in_order(&mut self) {
        self.entries.sort_by(|a, b| a.path.cmp(&b.path));
        self.clean = self.entries.is_empty();
    }
}

impl GitState {
    pub(crate) fn from_letter(letter: Option<char>) -> Self {
        match letter {
            Some('M' | 'T') => Self::Modified,
            Some('A') => Self::Added,
            Some('D') => Self::Deleted,
            Some('R') => Self::Renamed,
            Some('C') => Self::Copied,
            _ => Self::Unchanged,
        }
    }
}
