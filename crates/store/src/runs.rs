//! The rows of runs. Each change of status is announced by a `runs::updated` event.

use rusqlite::Row;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Error, Result};

use crate::db::Named;
use crate::{Author, Db, Event, Time, WorkspaceId};

const FILES_LISTED: u32 = 1000;

/// Later releases may add states.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    Running,
    Cancelling,
    Completed,
    Failed,
    Cancelled,
}

/// One agent's or command's work in one workspace.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Run {
    pub id: String,
    pub title: String,
    pub root: String,
    pub status: RunStatus,
    /// Of a command that has ended.
    pub exit_code: Option<i32>,
    pub created_at: Time,
    pub ended_at: Option<Time>,
    #[serde(skip)]
    pub workspace: WorkspaceId,
    /// The token that it writes with.
    #[serde(skip)]
    pub token_id: String,
    /// The process of a command that writes straight to disk.
    #[serde(skip)]
    pub pid: Option<i32>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct RunFile {
    pub path: String,
    pub access: Access,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    Read,
    Write,
}

/// Each part that is set narrows the list.
#[derive(Debug, Default)]
pub struct RunFilter<'a> {
    pub workspace: Option<WorkspaceId>,
    pub status: Option<RunStatus>,
    /// A file that the run read or wrote.
    pub path: Option<&'a str>,
    /// Only runs older than the one with this id.
    pub before: Option<&'a str>,
}

impl Event for Run {
    const TYPE: &str = "runs::updated";
}

impl Run {
    pub fn author(&self) -> Author {
        Author::run(&self.id, &self.title)
    }
}

macro_rules! select_runs {
    () => {
        "SELECT runs.id, title, root, status, exit_code, created_at, ended_at, workspace_id, token_id, pid
         FROM runs JOIN workspaces ON workspaces.id = workspace_id "
    };
}

impl Db<'_> {
    pub fn begin_run(
        &self,
        id: &str,
        workspace: WorkspaceId,
        token_id: &str,
        title: &str,
        pid: Option<i32>,
    ) -> Result<Run> {
        self.execute(
            "INSERT INTO runs (id, workspace_id, token_id, title, status, pid, created_at) VALUES (?, ?, ?, ?, ?, ?, ?)",
            (id, workspace, token_id, title, Named(RunStatus::Running), pid, self.now),
        )?;
        self.announce_run(id)
    }

    pub fn set_run_status(&self, id: &str, status: RunStatus, exit_code: Option<i32>) -> Result<Run> {
        let ended_at = (!matches!(status, RunStatus::Running | RunStatus::Cancelling)).then_some(self.now);
        self.execute(
            "UPDATE runs SET status = ?2, exit_code = ?3, ended_at = ?4 WHERE id = ?1",
            (id, Named(status), exit_code, ended_at),
        )?;
        self.announce_run(id)
    }

    pub fn run(&self, id: &str) -> Result<Option<Run>> {
        self.optional(concat!(select_runs!(), "WHERE runs.id = ?1"), [id], run)
    }

    /// Newest first.
    pub fn runs(&self, filter: &RunFilter, limit: u32) -> Result<Vec<Run>> {
        self.all(
            concat!(
                select_runs!(),
                "WHERE (?1 IS NULL OR workspace_id = ?1) AND (?2 IS NULL OR status = ?2)
                   AND (?3 IS NULL OR EXISTS (SELECT 1 FROM changes WHERE run_id = runs.id AND path = ?3)
                                   OR EXISTS (SELECT 1 FROM run_reads WHERE run_id = runs.id AND path = ?3))
                   AND (?4 IS NULL OR runs.rowid < (SELECT rowid FROM runs WHERE id = ?4))
                 ORDER BY runs.rowid DESC LIMIT ?5"
            ),
            (filter.workspace, Named(filter.status), filter.path, filter.before, limit),
            run,
        )
    }

    pub fn live_runs_of_token(&self, token_id: &str) -> Result<Vec<Run>> {
        self.all(concat!(select_runs!(), "WHERE token_id = ?1 AND ended_at IS NULL"), [token_id], run)
    }

    /// The runs, in all workspaces, whose command has not been reported as ended.
    pub fn live_commands(&self) -> Result<Vec<Run>> {
        self.all(concat!(select_runs!(), "WHERE pid IS NOT NULL AND ended_at IS NULL"), [], run)
    }

    /// The files that a run wrote, and then those that it only read.
    pub fn run_files(&self, id: &str) -> Result<Vec<RunFile>> {
        self.all(
            "SELECT path, max(access) AS most FROM (
                SELECT DISTINCT path, 'write' AS access FROM changes WHERE run_id = ?1
                UNION ALL SELECT path, 'read' FROM run_reads WHERE run_id = ?1)
             GROUP BY path ORDER BY most DESC, path LIMIT ?2",
            (id, FILES_LISTED),
            |row| Ok(RunFile { path: row.get(0)?, access: row.get::<_, Named<_>>(1)?.0 }),
        )
    }

    /// `viewer` is a run's id, or the id of a token, which may have a run in this workspace.
    pub fn note_read(&self, workspace: WorkspaceId, viewer: &str, path: &str) -> Result<()> {
        self.execute(
            "INSERT OR IGNORE INTO run_reads (run_id, path)
             SELECT id, ?3 FROM runs WHERE (id = ?2 OR token_id = ?2) AND workspace_id = ?1 AND ended_at IS NULL",
            (workspace, viewer, path),
        )?;
        Ok(())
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
        exit_code: row.get(4)?,
        created_at: row.get(5)?,
        ended_at: row.get(6)?,
        workspace: row.get(7)?,
        token_id: row.get(8)?,
        pid: row.get(9)?,
    })
}
