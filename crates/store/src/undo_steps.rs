//! The steps that an undo or an apply has still to take. They are stored first, so that a crash cannot leave it half done.

use rusqlite::params;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;
use sidebench_text::AtomId;

use crate::db::{Json, Named};
use crate::{Author, Cause, ChangeId, Db, FileState, UndoId, WorkspaceId};

/// One atomic change on disk: a move if `from` is set, and otherwise from `before` to `after`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Step {
    pub path: String,
    pub from: Option<String>,
    pub before: Option<FileState>,
    pub after: Option<FileState>,
    /// The hunks that it takes out.
    pub reverts: Vec<Vec<AtomId>>,
    /// The stale write that it mends.
    pub repairs: Option<ChangeId>,
    /// The kept file that has the content of `after`, if no blob does.
    pub kept_name: Option<String>,
    /// The recorder does not follow the file, and is not to start.
    pub is_unwatched: bool,
    /// The absolute path of a worktree's file that has the content of `after`, if no blob does.
    pub source: Option<String>,
    pub applying: Option<Applying>,
}

/// What makes a step part of an apply.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Applying {
    pub author: Author,
    /// The files of that run's worktree that count as applied once the step is taken.
    pub arrivals: Vec<Arrival>,
}

/// A file of a worktree, as it was applied.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Arrival {
    pub path: String,
    pub state: Option<FileState>,
    /// Its name in the workspace. Format 1 did not store that.
    pub name: Option<String>,
}

#[derive(Clone)]
pub struct PendingStep {
    pub id: i64,
    pub undo_id: UndoId,
    pub cause: Cause,
    pub step: Step,
}

impl Db<'_> {
    pub fn plan_step(
        &self,
        workspace: WorkspaceId,
        undo_id: &UndoId,
        cause: Cause,
        step: &Step,
    ) -> Result<()> {
        let Step { path, from, before, after, reverts, repairs, kept_name, is_unwatched, source, applying } =
            step;
        self.execute(
            "INSERT INTO undo_steps (workspace_id, undo_id, cause, path, from_path,
                before_version, before_mode, after_version, after_mode, reverts, repairs, kept_name, is_unwatched,
                source, applying)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                workspace,
                undo_id,
                Named(cause),
                path,
                from,
                before.map(|state| state.version),
                before.map(|state| state.mode),
                after.map(|state| state.version),
                after.map(|state| state.mode),
                Json(reverts),
                repairs,
                kept_name,
                is_unwatched,
                source,
                Json(applying),
            ],
        )?;
        Ok(())
    }

    /// In the order in which they were planned.
    pub fn pending_steps(&self, workspace: WorkspaceId) -> Result<Vec<PendingStep>> {
        self.all(
            "SELECT id, undo_id, cause, path, from_path, before_version, before_mode, after_version, after_mode, reverts, repairs,
                kept_name, is_unwatched, source, applying
             FROM undo_steps WHERE workspace_id = ?1 ORDER BY id",
            [workspace],
            |row| {
                let before = FileState::from_columns(row, 5)?;
                let after = FileState::from_columns(row, 7)?;
                let step = Step {
                    path: row.get(3)?,
                    from: row.get(4)?,
                    before,
                    after,
                    reverts: row.get::<_, Json<_>>(9)?.0,
                    repairs: row.get(10)?,
                    kept_name: row.get(11)?,
                    is_unwatched: row.get(12)?,
                    source: row.get(13)?,
                    applying: row.get::<_, Json<_>>(14)?.0,
                };
                Ok(PendingStep { id: row.get(0)?, undo_id: row.get(1)?, cause: row.get::<_, Named<_>>(2)?.0, step })
            },
        )
    }

    pub fn end_step(&self, id: i64) -> Result<()> {
        self.execute("DELETE FROM undo_steps WHERE id = ?1", [id])?;
        Ok(())
    }
}
