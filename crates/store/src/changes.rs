//! The journal's rows: each change to a file, with its author.

use rusqlite::{Row, params};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;

use crate::db::Named;
use crate::{Db, Event, FileState, Time, Version, WorkspaceId};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Author {
    pub kind: AuthorKind,
    pub name: String,
    pub run_id: Option<String>,
}

/// `outside` is any program that did not write through Sidebench. Later releases may add kinds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AuthorKind {
    Person,
    Run,
    Outside,
}

/// `inferred` rests on timing: the change appeared while the author's git command ran.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Certainty {
    Exact,
    Inferred,
}

/// The operation that made a change; `disk` if it was found there, `offline` if it was found on opening.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Save,
    Edit,
    Create,
    Delete,
    Move,
    Git,
    Disk,
    Offline,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Created,
    Modified,
    Deleted,
    Moved,
}

/// Why a change has no patch. `unavailable` means that the earlier content is not stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Omitted {
    Binary,
    Secret,
    TooLarge,
    Unavailable,
}

/// Who made a change, and how that is known.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Credit {
    pub author: Author,
    pub certainty: Certainty,
    pub cause: Cause,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Summary {
    pub added: u32,
    pub removed: u32,
    /// This change alone, as a unified diff.
    pub patch: String,
    /// Whether the patch was cut at 16 KiB, or left out for its size.
    pub truncated: bool,
    pub omitted: Option<Omitted>,
}

/// A file was created, modified, deleted or moved.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Change {
    pub id: i64,
    pub at: Time,
    pub root: String,
    pub path: String,
    pub kind: ChangeKind,
    /// The earlier path of a moved file.
    pub from: Option<String>,
    /// The file's version after the change; null if it was deleted.
    pub version: Option<Version>,
    #[serde(flatten)]
    pub credit: Credit,
    #[serde(flatten)]
    pub summary: Summary,
}

impl Event for Change {
    const TYPE: &str = "editor::changed";
}

pub struct NewChange {
    pub path: String,
    pub kind: ChangeKind,
    pub from: Option<String>,
    pub before: Option<FileState>,
    pub after: Option<FileState>,
    pub credit: Credit,
    pub summary: Summary,
}

impl Credit {
    pub fn outside(cause: Cause) -> Self {
        let author = Author { kind: AuthorKind::Outside, name: "outside".into(), run_id: None };
        Self { author, certainty: Certainty::Exact, cause }
    }
}

macro_rules! select_changes {
    () => {
        "SELECT changes.id, at, root, path, kind, from_path, after_version, author_kind, author_name, run_id,
                certainty, cause, added, removed, patch, truncated, omitted
         FROM changes JOIN workspaces ON workspaces.id = workspace_id "
    };
}

impl Db<'_> {
    /// Adds a change, and the event that announces it.
    pub fn record_change(&self, workspace: WorkspaceId, change: &NewChange) -> Result<()> {
        let NewChange { path, kind, from, before, after, credit, summary } = change;
        self.execute(
            "INSERT INTO changes (at, workspace_id, path, kind, from_path, author_kind, author_name, run_id,
                certainty, cause, before_version, before_mode, after_version, after_mode,
                added, removed, truncated, omitted, patch)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                self.now,
                workspace,
                path,
                Named(kind),
                from,
                Named(credit.author.kind),
                credit.author.name,
                credit.author.run_id,
                Named(credit.certainty),
                Named(credit.cause),
                before.map(|state| state.version),
                before.map(|state| state.mode),
                after.map(|state| state.version),
                after.map(|state| state.mode),
                summary.added,
                summary.removed,
                summary.truncated,
                Named(summary.omitted),
                summary.patch,
            ],
        )?;
        self.execute(
            "INSERT INTO events (at, type, workspace_id, run_id, change_id) VALUES (?1, ?2, ?3, ?4, last_insert_rowid())",
            (self.now, Change::TYPE, workspace, &credit.author.run_id),
        )?;
        Ok(())
    }

    pub(crate) fn change(&self, id: i64) -> Result<Option<Change>> {
        self.optional(concat!(select_changes!(), "WHERE changes.id = ?1"), [id], change)
    }

    /// The newest change of each path, newest first.
    pub fn newest_changes(&self, workspace: WorkspaceId, limit: u32) -> Result<Vec<Change>> {
        self.all(
            concat!(
                select_changes!(),
                "WHERE changes.id IN (SELECT max(id) AS newest FROM changes WHERE workspace_id = ?1
                                      GROUP BY path ORDER BY newest DESC LIMIT ?2)
                 ORDER BY changes.id DESC"
            ),
            (workspace, limit),
            change,
        )
    }
}

fn change(row: &Row) -> rusqlite::Result<Change> {
    Ok(Change {
        id: row.get(0)?,
        at: row.get(1)?,
        root: row.get(2)?,
        path: row.get(3)?,
        kind: row.get::<_, Named<_>>(4)?.0,
        from: row.get(5)?,
        version: row.get(6)?,
        credit: Credit {
            author: Author { kind: row.get::<_, Named<_>>(7)?.0, name: row.get(8)?, run_id: row.get(9)? },
            certainty: row.get::<_, Named<_>>(10)?.0,
            cause: row.get::<_, Named<_>>(11)?.0,
        },
        summary: Summary {
            added: row.get(12)?,
            removed: row.get(13)?,
            patch: row.get(14)?,
            truncated: row.get(15)?,
            omitted: row.get::<_, Named<_>>(16)?.0,
        },
    })
}
