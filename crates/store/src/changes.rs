//! The journal's rows: each change to a file, with its author.

use std::collections::BTreeSet;
use std::time::Duration;

use rusqlite::{Row, params};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;
use sidebench_text::{AtomId, Import};

use crate::db::{Json, Named};
use crate::{
    Author, AuthorKind, Cause, Credit, Db, Event, FileState, GitStep, HeadMark, HeadMove, Time, Version,
    WorkspaceId,
};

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
    Forgotten,
    Secret,
    TooLarge,
    Unavailable,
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
    /// Shared by the changes of one burst, such as a checkout or an undo.
    pub group_id: i64,
    /// The undo, restore or repair that made it. Undoing that is redo.
    pub undo_id: Option<String>,
    /// The stale write whose dropped lines it put back.
    #[serde(rename = "repaired_change_id")]
    pub repairs: Option<i64>,
    /// The move of git's HEAD that brought it from a commit. If its author is not `git`, that brought only a part.
    pub head_move: Option<HeadMove>,
    #[serde(skip)]
    pub before: Option<FileState>,
    #[serde(skip)]
    pub after: Option<FileState>,
    /// The hunks that an undo took out.
    #[serde(skip)]
    pub reverts: Vec<Vec<AtomId>>,
    /// Set if it was its file's newest change when git's HEAD moved to other content for that file.
    #[serde(skip)]
    pub head_mark: Option<HeadMark>,
    /// The parts of it that git brought, in order.
    #[serde(skip)]
    pub git_steps: Vec<GitStep>,
    /// The stash commit that holds what it took away.
    #[serde(skip)]
    pub stash: Option<String>,
    /// The lines that it moved here from other files, and a file to which it moved lines.
    #[serde(skip)]
    pub imports: Vec<Import>,
    #[serde(skip)]
    pub exported_to: Option<String>,
    /// What a stale write should have written, and the last change that was made before its repair.
    #[serde(skip)]
    pub meant: Option<(Version, i64)>,
}

impl Change {
    /// Whether all of it came from a commit, and so is nobody's edit.
    pub fn is_brought(&self) -> bool {
        self.credit == Credit::git()
    }
}

/// Credits were corrected or content was forgotten, so what was read of the journal is out of date.
#[derive(Debug, Serialize, JsonSchema)]
pub struct JournalUpdated {
    pub root: String,
    /// The files that it concerns, by their names today. Null if that may be any.
    pub paths: Option<BTreeSet<String>>,
    /// The run that is credited now.
    pub run_id: Option<String>,
}

impl Event for JournalUpdated {
    const TYPE: &str = "journal::updated";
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
    pub undo_id: Option<String>,
    pub repairs: Option<i64>,
    pub reverts: Vec<Vec<AtomId>>,
}

/// Changes by one author that follow each other more closely than this are one burst.
const BURST_GAP: Duration = Duration::from_secs(2);

impl Db<'_> {
    /// Adds a change, and the event that announces it.
    pub fn record_change(&self, workspace: WorkspaceId, change: &NewChange) -> Result<()> {
        let NewChange { path, kind, from, before, after, credit, summary, undo_id, repairs, reverts } =
            change;
        let id = self.newest_change_id()? + 1;
        self.execute(
            "INSERT INTO changes (id, at, workspace_id, path, kind, from_path, author_kind, author_name, run_id,
                invocation_id, candidates, certainty, cause, before_version, before_mode, after_version, after_mode,
                added, removed, truncated, omitted, group_id, undo_id, reverts, repairs, patch, is_traced)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                id,
                self.now,
                workspace,
                path,
                Named(kind),
                from,
                Named(credit.author.kind),
                credit.author.name,
                credit.author.run_id,
                credit.author.invocation_id,
                Json(&credit.author.candidates),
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
                self.burst_of(workspace, change)?.unwrap_or(id),
                undo_id,
                Json(reverts),
                repairs,
                summary.patch,
                credit.is_traced,
            ],
        )?;
        self.execute(
            "INSERT INTO events (at, type, workspace_id, run_id, change_id) VALUES (?1, ?2, ?3, ?4, ?5)",
            (self.now, Change::TYPE, workspace, &credit.author.run_id, id),
        )?;
        // A stale write and its repair are woven in as one change, unless the repair is taken back.
        let mut stale_writes = BTreeSet::from_iter(*repairs);
        for reverted in BTreeSet::from_iter(reverts.iter().flatten().map(|AtomId(change, _)| change)) {
            let repaired =
                self.optional("SELECT repairs FROM changes WHERE id = ?1", [reverted], |row| row.get(0))?;
            stale_writes.extend::<Option<i64>>(repaired.flatten());
        }
        stale_writes.into_iter().try_for_each(|stale| self.revise(stale))
    }

    /// Notes that a change is to be read differently now, so that it is woven in anew.
    pub(crate) fn revise(&self, id: i64) -> Result<()> {
        self.execute(
            "UPDATE workspaces SET revisions = revisions + 1 WHERE id = (SELECT workspace_id FROM changes WHERE id = ?1)",
            [id],
        )?;
        self.execute(
            "UPDATE changes SET revision = (SELECT revisions FROM workspaces WHERE id = workspace_id) WHERE id = ?1",
            [id],
        )
        .map(drop)
    }

    pub fn set_imports(&self, id: i64, imports: &[Import]) -> Result<()> {
        self.execute("UPDATE changes SET imports = ?2 WHERE id = ?1", (id, Json(imports)))?;
        self.revise(id)
    }

    pub fn set_exported_to(&self, id: i64, path: &str) -> Result<()> {
        self.execute("UPDATE changes SET exported_to = ?2 WHERE id = ?1", (id, path)).map(drop)
    }

    /// Notes what a stale write should have written, for judging the writes that have followed it so far.
    pub fn set_meant(&self, id: i64, version: Version) -> Result<()> {
        self.execute(
            "UPDATE changes SET meant_version = ?2, meant_through = ?3 WHERE id = ?1",
            (id, version, self.newest_change_id()?),
        )
        .map(drop)
    }

    /// Corrects who made a change, in its event too.
    pub fn recredit(&self, id: i64, credit: &Credit) -> Result<()> {
        let Author { kind, name, run_id, invocation_id, candidates } = &credit.author;
        let Credit { certainty, cause, .. } = credit;
        self.revise(id)?;
        self.execute(
            "UPDATE changes SET author_kind = ?2, author_name = ?3, run_id = ?4, invocation_id = ?5,
                candidates = ?6, certainty = ?7, cause = ?8, is_traced = 0 WHERE id = ?1",
            (id, Named(kind), name, run_id, invocation_id, Json(candidates), Named(certainty), Named(cause)),
        )?;
        self.execute("UPDATE events SET run_id = ?2 WHERE change_id = ?1", (id, run_id)).map(drop)
    }

    /// Gives a change to an author for certain, which takes it out of its burst.
    pub fn assign_change(&self, change: &Change, author: &Author) -> Result<()> {
        let id = change.id;
        self.recredit(id, &Credit::exact(author.clone(), change.credit.cause))?;
        if change.is_brought() {
            self.execute("UPDATE changes SET head_move_id = NULL, git_steps = '[]' WHERE id = ?1", [id])?;
        }
        // The rest of the burst needs another id if this change gave it its own.
        self.execute(
            "WITH rest AS MATERIALIZED (SELECT id FROM changes WHERE group_id = ?1 AND id != ?1
                AND workspace_id = (SELECT workspace_id FROM changes WHERE id = ?1))
             UPDATE changes SET group_id = (SELECT min(id) FROM rest) WHERE id IN rest",
            [id],
        )?;
        self.execute("UPDATE changes SET group_id = id WHERE id = ?1", [id])?;
        Ok(())
    }

    /// The group that a change continues. Each save is a group of its own.
    fn burst_of(&self, workspace: WorkspaceId, change: &NewChange) -> Result<Option<i64>> {
        let Credit { author, cause, .. } = &change.credit;
        if matches!(cause, Cause::Save | Cause::Edit | Cause::Create) {
            return Ok(None);
        }
        let since = if author.kind == AuthorKind::Sidebench { Time(0) } else { self.now.minus(BURST_GAP) };
        self.optional(
            "SELECT group_id FROM changes
             WHERE id = (SELECT id FROM changes WHERE workspace_id = ?1 ORDER BY group_id DESC, id DESC LIMIT 1)
               AND at >= ?2 AND cause = ?3 AND author_kind = ?4 AND author_name = ?5 AND run_id IS ?6 AND undo_id IS ?7",
            (workspace, since, Named(cause), Named(author.kind), &author.name, &author.run_id, &change.undo_id),
            |row| row.get(0),
        )
    }
}

/// Its columns are the ones that [`change`] reads.
macro_rules! select_changes {
    () => {
        "SELECT changes.id, at, root, path, kind, from_path, before_version, before_mode, after_version, after_mode,
                author_kind, author_name, run_id, invocation_id, candidates, certainty, cause,
                added, removed, patch, truncated, omitted, group_id, undo_id, reverts, repairs,
                head_mark, meant_version, meant_through, is_traced, git_steps, stash, imports, exported_to,
                move_id, action, summary, files, origin, run_name
         FROM changes JOIN workspaces ON workspaces.id = workspace_id
         LEFT JOIN (SELECT id AS move_id, action, summary, files, origin, run_name FROM head_moves)
            ON move_id = head_move_id "
    };
}
pub(crate) use select_changes;

pub(crate) fn change(row: &Row) -> rusqlite::Result<Change> {
    let after = FileState::from_columns(row, 8)?;
    Ok(Change {
        id: row.get(0)?,
        at: row.get(1)?,
        root: row.get(2)?,
        path: row.get(3)?,
        kind: row.get::<_, Named<_>>(4)?.0,
        from: row.get(5)?,
        version: after.map(|state| state.version),
        credit: Credit {
            author: Author {
                kind: row.get::<_, Named<_>>(10)?.0,
                name: row.get(11)?,
                run_id: row.get(12)?,
                invocation_id: row.get(13)?,
                candidates: row.get::<_, Json<_>>(14)?.0,
            },
            certainty: row.get::<_, Named<_>>(15)?.0,
            cause: row.get::<_, Named<_>>(16)?.0,
            is_traced: row.get(29)?,
        },
        summary: Summary {
            added: row.get(17)?,
            removed: row.get(18)?,
            patch: row.get(19)?,
            truncated: row.get(20)?,
            omitted: row.get::<_, Named<_>>(21)?.0,
        },
        group_id: row.get(22)?,
        undo_id: row.get(23)?,
        repairs: row.get(25)?,
        head_mark: row.get::<_, Named<_>>(26)?.0,
        git_steps: row.get::<_, Json<_>>(30)?.0,
        stash: row.get(31)?,
        imports: row.get::<_, Json<_>>(32)?.0,
        exported_to: row.get(33)?,
        head_move: HeadMove::from_columns(row, 34)?,
        meant: row.get::<_, Option<_>>(27)?.zip(row.get(28)?),
        before: FileState::from_columns(row, 6)?,
        after,
        reverts: row.get::<_, Json<_>>(24)?.0,
    })
}
