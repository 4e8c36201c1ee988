//! The rows of runs. Each write is announced by a `runs::updated` event.

use rusqlite::Row;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Error, Result};

use crate::db::Named;
use crate::{Db, Event, Time, WorkspaceId};

/// Later releases may add states.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    Running,
    Completed,
}

/// One agent's work in one workspace.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Run {
    pub id: String,
    pub title: String,
    pub root: String,
    pub status: RunStatus,
    pub created_at: Time,
    pub ended_at: Option<Time>,
    #[serde(skip)]
    pub workspace: WorkspaceId,
    /// The token that it writes with.
    #[serde(skip)]
    pub token_id: String,
}

impl Event for Run {
    const TYPE: &str = "runs::updated";
}

macro_rules! select_runs {
    () => {
        "SELECT runs.id, title, root, status, created_at, ended_at, workspace_id, token_id
         FROM runs JOIN workspaces ON workspaces.id = workspace_id "
    };
}

impl Db<'_> {
    pub fn begin_run(&self, id: &str, workspace: WorkspaceId, token_id: &str, title: &str) -> Result<Run> {
        self.execute(
            "INSERT INTO runs (id, workspace_id, token_id, title, status, created_at) VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
            (id, workspace, token_id, title, Named(RunStatus::Running), self.now),
        )?;
        self.announce_run(id)
    }

    pub fn end_run(&self, id: &str, status: RunStatus) -> Result<Run> {
        self.execute(
            "UPDATE runs SET status = ?2, ended_at = ?3 WHERE id = ?1",
            (id, Named(status), self.now),
        )?;
        self.announce_run(id)
    }

    pub fn run(&self, id: &str) -> Result<Option<Run>> {
        self.optional(concat!(select_runs!(), "WHERE runs.id = ?1"), [id], run)
    }

    pub fn live_runs_of_token(&self, token_id: &str) -> Result<Vec<Run>> {
        self.all(concat!(select_runs!(), "WHERE token_id = ?1 AND ended_at IS NULL"), [token_id], run)
    }

    fn announce_run(&self, id: &str) -> Result<Run> {
        let run = self.run(id)?.ok_or_else(|| Error::internal(format_args!("run {id} is not stored")))?;
        self.emit(Some(run.workspace), Some(id), &run)?;
        Ok(run)
    }
}

fn run(row: &Row) -> rusqlite::Result<Run> {
    Ok(Run {
        id: row.get(0)?,
        title: row.get(1)?,
        root: row.get(2)?,
        status: row.get::<_, Named<_>>(3)?.0,
        created_at: row.get(4)?,
        ended_at: row.get(5)?,
        workspace: row.get(6)?,
        token_id: row.get(7)?,
    })
}
