//! Moves of git's HEAD, and the parts of changes that they brought from commits.

use std::collections::BTreeSet;

use rusqlite::Row;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;

use crate::db::{Json, Named};
use crate::{ChangeId, Db, FileState, WorkspaceId};

/// The SQL condition for a change that a move of HEAD brought whole.
macro_rules! is_brought {
    () => {
        "(author_kind = 'outside' AND cause = 'git')"
    };
}
pub(crate) use is_brought;

/// Later releases may add actions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum HeadAction {
    Switch,
    Reset,
    Rebase,
    Merge,
    Pull,
    CherryPick,
    Revert,
}

/// Git rewrote files to match another commit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct HeadMove {
    pub id: i64,
    pub action: HeadAction,
    /// Such as "switch work → stable".
    pub summary: String,
    /// How many files it changed.
    pub files: u32,
    /// What HEAD left, such as "the branch work".
    #[serde(skip)]
    pub origin: String,
    /// The run that ran git, if one may have.
    #[serde(skip)]
    pub run_name: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NewHeadMove {
    pub action: HeadAction,
    pub summary: String,
    pub origin: String,
}

/// How HEAD moved to other content for a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HeadMark {
    /// A commit, which leaves the files as they were.
    Commit,
    /// Such as a checkout, a reset or a rebase.
    Other,
}

/// A part of a change that git brought. What lies before and after it is the author's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct GitStep {
    pub before: Option<FileState>,
    pub after: Option<FileState>,
    pub action: HeadAction,
}

/// The state of the repository up to which its moves are accounted for.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct GitPosition {
    pub head: Option<String>,
    /// Digests of the newest entries of HEAD's reflog, newest first.
    pub reflog: Vec<String>,
    pub incoming: Option<Incoming>,
    /// The newest stash.
    pub stash: Option<String>,
    /// The move that a rebase under way counts as.
    pub rebase: Option<i64>,
}

/// A merge that has stopped for a conflict: the files hold HEAD merged with `theirs`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Incoming {
    pub action: HeadAction,
    pub base: String,
    pub theirs: String,
}

impl HeadAction {
    /// Whether the work that this action takes out of the files is still in the commit that HEAD left, unchanged by a
    /// later one.
    pub fn leaves_work_behind(self) -> bool {
        matches!(self, Self::Switch | Self::Reset | Self::Rebase)
    }
}

impl HeadMove {
    pub(crate) fn from_columns(row: &Row, first: usize) -> rusqlite::Result<Option<Self>> {
        let Some(id) = row.get(first)? else { return Ok(None) };
        Ok(Some(Self {
            id,
            action: row.get::<_, Named<_>>(first + 1)?.0,
            summary: row.get(first + 2)?,
            files: row.get(first + 3)?,
            origin: row.get(first + 4)?,
            run_name: row.get(first + 5)?,
        }))
    }
}

impl Db<'_> {
    pub fn git_position(&self, workspace: WorkspaceId, folder: &str) -> Result<GitPosition> {
        let sql = "SELECT position FROM git_positions WHERE workspace_id = ?1 AND folder = ?2";
        let stored = self.optional(sql, (workspace, folder), |row| row.get::<_, Json<_>>(0))?;
        Ok(stored.map(|position| position.0).unwrap_or_default())
    }

    pub fn set_git_position(
        &self,
        workspace: WorkspaceId,
        folder: &str,
        position: &GitPosition,
    ) -> Result<()> {
        let sql = "REPLACE INTO git_positions (workspace_id, folder, position) VALUES (?1, ?2, ?3)";
        self.execute(sql, (workspace, folder, Json(position))).map(drop)
    }

    pub fn add_head_move(&self, workspace: WorkspaceId, new: &NewHeadMove) -> Result<i64> {
        self.value(
            "INSERT INTO head_moves (workspace_id, action, summary, origin) VALUES (?1, ?2, ?3, ?4) RETURNING id",
            (workspace, Named(new.action), &new.summary, &new.origin),
        )
    }

    /// Marks a change. A commit's mark does not replace that of an earlier move of another kind.
    pub fn set_head_mark(&self, change_id: ChangeId, mark: HeadMark) -> Result<()> {
        let sql = "UPDATE changes SET head_mark = ?2 WHERE id = ?1 AND head_mark IS NOT 'other'";
        self.execute(sql, (change_id, Named(mark))).map(drop)
    }

    pub fn set_stash(&self, change_id: ChangeId, stash: &str) -> Result<()> {
        self.execute("UPDATE changes SET stash = ?2 WHERE id = ?1", (change_id, stash))?;
        self.revise(change_id)
    }

    /// Counts a move's files, and makes the changes that it wholly brought a group of their own.
    pub fn gather_head_move(&self, workspace: WorkspaceId, move_id: i64) -> Result<()> {
        self.execute(
            "UPDATE head_moves SET files = (SELECT count(DISTINCT path) FROM changes WHERE head_move_id = ?1) WHERE id = ?1",
            [move_id],
        )?;
        let members: Vec<(ChangeId, ChangeId)> = self.all(
            concat!("SELECT id, group_id FROM changes WHERE head_move_id = ?1 AND ", is_brought!()),
            [move_id],
            |row| row.try_into(),
        )?;
        let Some(first) = members.iter().map(|(id, _)| *id).min() else { return Ok(()) };
        // A group has the id of its first change, so what is left of each burst needs a new one.
        let regroup = concat!("UPDATE changes SET group_id = ?2 WHERE head_move_id = ?1 AND ", is_brought!());
        self.execute(regroup, (move_id, 0))?;
        for burst in BTreeSet::from_iter(members.into_iter().map(|(_, group)| group)) {
            let rest = "SELECT min(id) FROM changes WHERE workspace_id = ?1 AND group_id = ?2";
            let first_left: Option<ChangeId> = self.value(rest, (workspace, burst))?;
            let sql = "UPDATE changes SET group_id = ?3 WHERE workspace_id = ?1 AND group_id = ?2 AND group_id != ?3";
            self.execute(sql, (workspace, burst, first_left))?;
        }
        self.execute(regroup, (move_id, first)).map(drop)
    }
}
