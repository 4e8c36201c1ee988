//! The worktrees of runs, and the states of their files that merges start from.

use std::collections::HashMap;

use rusqlite::{Row, params};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;

use crate::db::{Json, Named};
use crate::{Applying, Arrival, ChangeId, Db, ExecutorSettings, FileState, RunId, Time, WorkspaceId};

/// The copy of the workspace in which a run outside `local` works.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Worktree {
    /// When its changes were last applied.
    pub applied_at: Option<Time>,
    /// How many files an apply would change now, or meet a conflict in. Null while the run is at work, and if the worktree is gone.
    pub to_apply: Option<u32>,
    pub discarded_at: Option<Time>,
    /// Why the automatic clean-up has left it.
    pub kept_because: Option<String>,
    #[serde(skip)]
    pub workspace: WorkspaceId,
    #[serde(skip)]
    pub executor: ExecutorSettings,
    /// `None` for the copy of a plain folder.
    #[serde(skip)]
    pub start_commit: Option<String>,
    /// The newest change when the worktree was copied.
    #[serde(skip)]
    pub start_change: ChangeId,
    #[serde(skip)]
    pub far_side: Option<FarSide>,
    /// The workspace's branch when the worktree was copied, or `HEAD` if it was on none.
    #[serde(skip)]
    pub start_branch: Option<String>,
    #[serde(skip)]
    pub checked_at: Option<Time>,
}

/// What a remote executor said of itself.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FarSide {
    /// As `uname -s` gives it.
    pub system: String,
    pub has_code_server: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Moment {
    /// When the worktree was copied.
    Start,
    /// When the file was last applied.
    Applied,
    /// When the worktree and the far side last held the same.
    Mirrored,
}

/// The columns that [`worktree`] reads.
macro_rules! worktree_columns {
    () => {
        "worktrees.workspace_id, worktrees.executor, start_commit, start_change, far_side, applied_at,
         start_branch, discarded_at, checked_at, kept_because, to_apply"
    };
}
pub(crate) use worktree_columns;

/// Whether the workspace in a column is `?N`, or the worktree of one of its runs.
macro_rules! within {
    ($column:literal, $parameter:literal) => {
        concat!(
            "(",
            $column,
            " = ",
            $parameter,
            " OR ",
            $column,
            " IN (SELECT worktrees.workspace_id FROM worktrees
                JOIN runs ON runs.id = worktrees.run_id WHERE runs.workspace_id = ",
            $parameter,
            "))"
        )
    };
}
pub(crate) use within;

impl Db<'_> {
    /// Stores a run's worktree. [`Self::save_run`] announces the change.
    pub(crate) fn save_worktree(&self, run_id: &RunId, worktree: &Worktree) -> Result<()> {
        self.execute(
            "INSERT INTO worktrees (run_id, workspace_id, executor, start_commit, start_change, far_side, applied_at,
                start_branch, discarded_at, checked_at, kept_because, to_apply) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
             ON CONFLICT (run_id) DO UPDATE SET executor = ?3, far_side = ?6, applied_at = ?7, discarded_at = ?9,
                checked_at = ?10, kept_because = ?11, to_apply = ?12",
            params![
                run_id,
                worktree.workspace,
                Json(&worktree.executor),
                worktree.start_commit,
                worktree.start_change,
                Json(&worktree.far_side),
                worktree.applied_at,
                worktree.start_branch,
                worktree.discarded_at,
                worktree.checked_at,
                worktree.kept_because,
                worktree.to_apply,
            ],
        )
        .map(drop)
    }

    /// Whether `workspace` is `outer`, or the worktree of one of its runs.
    pub fn is_within(&self, workspace: WorkspaceId, outer: WorkspaceId) -> Result<bool> {
        self.value(concat!("SELECT ", within!("?1", "?2")), (workspace, outer))
    }

    /// A workspace and the worktrees of its runs, discarded ones too.
    pub fn with_worktrees(&self, workspace: WorkspaceId) -> Result<Vec<WorkspaceId>> {
        self.all(
            concat!("SELECT id FROM workspaces WHERE ", within!("workspaces.id", "?1")),
            [workspace],
            |row| row.get(0),
        )
    }

    pub fn has_written_in(&self, run_id: &RunId, workspace: WorkspaceId) -> Result<bool> {
        self.value(
            "SELECT EXISTS (SELECT 1 FROM changes WHERE run_id = ?1 AND +workspace_id = ?2)",
            (run_id, workspace),
        )
    }

    /// The ended runs whose `to_apply` may no longer be right, or with `only`, that one if it is among them.
    pub fn runs_to_count_again(&self, only: Option<&RunId>) -> Result<Vec<RunId>> {
        self.all(
            "SELECT run_id FROM worktrees JOIN runs ON runs.id = run_id
             WHERE discarded_at ISNULL AND ended_at NOTNULL AND (?1 ISNULL OR run_id = ?1) AND (counted_through ISNULL
                OR EXISTS (SELECT 1 FROM changes INDEXED BY changes_by_path
                           WHERE changes.workspace_id = worktrees.workspace_id AND changes.id > counted_through)
                OR EXISTS (SELECT 1 FROM json_each(counted_paths) AS counted CROSS JOIN changes
                           WHERE changes.workspace_id = runs.workspace_id AND changes.path = counted.value AND changes.id > counted_through)
                OR EXISTS (SELECT 1 FROM json_each(counted_paths) AS counted CROSS JOIN changes
                           WHERE changes.workspace_id = runs.workspace_id AND from_path = counted.value AND changes.id > counted_through))",
            [only],
            |row| row.get(0),
        )
    }

    /// Notes what a run's `to_apply` rests on: the changes up to `through`, and these paths of the workspace.
    pub fn mark_as_counted(&self, run_id: &RunId, through: ChangeId, paths: &[String]) -> Result<()> {
        let sql = "UPDATE worktrees SET counted_through = ?2, counted_paths = ?3 WHERE run_id = ?1";
        self.execute(sql, (run_id, through, Json(paths))).map(drop)
    }

    pub fn mark_as_applied(&self, Applying { author, arrivals }: &Applying) -> Result<()> {
        let sql = "UPDATE worktrees SET applied_at = ?2, kept_because = NULL, counted_through = NULL
                   WHERE run_id = ?1 AND discarded_at ISNULL RETURNING workspace_id";
        if let Some(worktree) = self.optional(sql, (&author.run_id, self.now), |row| row.get(0))? {
            for Arrival { path, state, name } in arrivals {
                self.set_base(worktree, Moment::Applied, path, *state)?;
                self.execute(
                    "UPDATE bases SET arrived_at = ?3, arrived_as = ?4 WHERE workspace_id = ?1 AND moment = 'applied' AND path = ?2",
                    (worktree, path, self.newest_change_id()?, name),
                )?;
            }
        }
        Ok(())
    }

    /// The files of a worktree that have been applied, each with the newest change at that moment.
    pub fn arrivals(&self, worktree: WorkspaceId) -> Result<Vec<(Arrival, ChangeId)>> {
        self.all(
            "SELECT path, version, mode, arrived_as, coalesce(arrived_at, 0) FROM bases WHERE workspace_id = ?1 AND moment = 'applied'",
            [worktree],
            |row| Ok((Arrival { path: row.get(0)?, state: FileState::from_columns(row, 1)?, name: row.get(3)? }, row.get(4)?)),
        )
    }

    /// `None` stands for a file that was not there.
    pub fn bases(
        &self,
        workspace: WorkspaceId,
        moment: Moment,
    ) -> Result<HashMap<String, Option<FileState>>> {
        let rows = self.all(
            "SELECT path, version, mode FROM bases WHERE workspace_id = ?1 AND moment = ?2",
            (workspace, Named(moment)),
            |row| Ok((row.get(0)?, FileState::from_columns(row, 1)?)),
        )?;
        Ok(rows.into_iter().collect())
    }

    pub fn base(&self, workspace: WorkspaceId, moment: Moment, path: &str) -> Result<Option<FileState>> {
        let found = self.optional(
            "SELECT version, mode FROM bases WHERE workspace_id = ?1 AND moment = ?2 AND path = ?3",
            (workspace, Named(moment), path),
            |row| FileState::from_columns(row, 0),
        )?;
        Ok(found.flatten())
    }

    pub fn set_base(
        &self,
        workspace: WorkspaceId,
        moment: Moment,
        path: &str,
        state: Option<FileState>,
    ) -> Result<()> {
        self.execute(
            "REPLACE INTO bases (workspace_id, moment, path, version, mode) VALUES (?, ?, ?, ?, ?)",
            (workspace, Named(moment), path, state.map(|state| state.version), state.map(|state| state.mode)),
        )
        .map(drop)
    }

    pub fn clear_bases(&self, workspace: WorkspaceId, moment: Moment) -> Result<()> {
        self.execute("DELETE FROM bases WHERE workspace_id = ?1 AND moment = ?2", (workspace, Named(moment)))
            .map(drop)
    }

    /// Drops all that describes a worktree's files as they are. Its changes stay until retention takes them.
    pub fn drop_worktree_files(&self, workspace: WorkspaceId) -> Result<()> {
        self.withdraw(workspace, |_| true)?;
        for table in &[
            "bases",
            "weaves",
            "files",
            "views",
            "tabs",
            "expanded_folders",
            "pending_writes",
            "undo_steps",
            "tokens",
        ] {
            self.execute(&format!("DELETE FROM {table} WHERE workspace_id = ?1"), [workspace]).map(drop)?;
        }
        Ok(())
    }
}

pub(crate) fn worktree(row: &Row, first: usize) -> rusqlite::Result<Option<Worktree>> {
    let Some(workspace) = row.get(first)? else { return Ok(None) };
    Ok(Some(Worktree {
        workspace,
        executor: row.get::<_, Json<_>>(first + 1)?.0,
        start_commit: row.get(first + 2)?,
        start_change: row.get(first + 3)?,
        far_side: row.get::<_, Json<_>>(first + 4)?.0,
        applied_at: row.get(first + 5)?,
        start_branch: row.get(first + 6)?,
        discarded_at: row.get(first + 7)?,
        checked_at: row.get(first + 8)?,
        kept_because: row.get(first + 9)?,
        to_apply: row.get(first + 10)?,
    }))
}
