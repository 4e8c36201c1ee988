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
    Author, AuthorKind, Cause, ChangeId, Credit, Db, Event, FileState, GitStep, HeadMark, HeadMove, Kept,
    RunId, Time, UndoId, Version, WorkspaceId,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Created,
    Modified,
    Deleted,
    Moved,
}

/// Why a change has no patch. `unavailable` means that the earlier content is not stored, and `trimmed` that it was
/// dropped to stay within `journal_max_bytes`. `ignored` also stands for a name that is not UTF-8, and `repository` for
/// a `.git`. Later releases may add reasons.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Omitted {
    Binary,
    Folder,
    Forgotten,
    Ignored,
    Repository,
    Secret,
    TooLarge,
    Trimmed,
    Unavailable,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    pub id: ChangeId,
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
    pub group_id: ChangeId,
    /// The undo, restore or repair that made it. Undoing that is redo.
    pub undo_id: Option<UndoId>,
    /// Its undo took back another undo.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_redo: bool,
    /// The stale write whose dropped lines it put back.
    #[serde(rename = "repaired_change_id")]
    pub repairs: Option<ChangeId>,
    /// The move of git's HEAD that brought it from a commit. If its author is not `git`, that brought only a part.
    pub head_move: Option<HeadMove>,
    /// For a secret, large or ignored file: the size of what it held before, and whether that can be brought back.
    pub kept: Option<Kept>,
    /// The recorder does not follow this file, so others may have written to it unseen.
    #[serde(skip)]
    pub is_unwatched: bool,
    #[serde(skip)]
    pub before: Option<FileState>,
    #[serde(skip)]
    pub after: Option<FileState>,
    /// The hunks that this change took out, if it is an undo.
    #[serde(skip)]
    pub reverts: Vec<Vec<AtomId>>,
    /// Set if this was the file's newest change when git's HEAD moved to other content for that file.
    #[serde(skip)]
    pub head_mark: Option<HeadMark>,
    /// The parts of this change that git brought, in order.
    #[serde(skip)]
    pub git_steps: Vec<GitStep>,
    /// The stash commit that holds what this change took away.
    #[serde(skip)]
    pub stash: Option<String>,
    /// The lines that this change moved here from other files.
    #[serde(skip)]
    pub imports: Vec<Import>,
    #[serde(skip)]
    pub exported_to: Option<String>,
    /// What a stale write should have written, and the last change that was made before its repair.
    #[serde(skip)]
    pub meant: Option<(Version, ChangeId)>,
    #[serde(skip)]
    pub piece: Option<Piece>,
}

/// A change's place in a write that was recorded as several, as when a file is emptied and then filled.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Piece {
    Early,
    Last,
}

impl Change {
    /// Whether it is more than a move or a change of mode. A database's file that is kept with the others counts, even
    /// if its own bytes stayed.
    pub fn changes_content(&self) -> bool {
        self.kept.is_some() || self.before.map(|state| state.version) != self.after.map(|state| state.version)
    }
}

/// Credits were corrected or content was forgotten, so what was read of the journal is out of date.
#[derive(Debug, Serialize, JsonSchema)]
pub struct JournalUpdated {
    pub root: String,
    /// The files that it concerns, by their names today. Null if that may be any.
    pub paths: Option<BTreeSet<String>>,
    /// The run that is credited now.
    pub run_id: Option<RunId>,
}

impl Event for JournalUpdated {
    const TYPE: &str = "journal::updated";
}

impl Event for Change {
    const TYPE: &str = "editor::changed";
}

#[derive(Clone)]
pub struct NewChange {
    pub path: String,
    pub kind: ChangeKind,
    pub from: Option<String>,
    pub before: Option<FileState>,
    pub after: Option<FileState>,
    pub credit: Credit,
    pub summary: Summary,
    pub undo_id: Option<UndoId>,
    pub repairs: Option<ChangeId>,
    pub reverts: Vec<Vec<AtomId>>,
    pub kept: Option<Kept>,
    pub is_unwatched: bool,
}

impl NewChange {
    /// A file that is created, modified or deleted, as its states say.
    pub fn new(path: &str, before: Option<FileState>, after: Option<FileState>, credit: &Credit) -> Self {
        let kind = match (before, after) {
            (None, Some(_)) => ChangeKind::Created,
            (_, None) => ChangeKind::Deleted,
            _ => ChangeKind::Modified,
        };
        Self {
            path: path.into(),
            kind,
            from: None,
            before,
            after,
            credit: credit.clone(),
            summary: Summary::default(),
            undo_id: None,
            repairs: None,
            reverts: vec![],
            kept: None,
            is_unwatched: false,
        }
    }

    pub fn moved(from: &str, to: &str, before: FileState, after: FileState, credit: &Credit) -> Self {
        Self {
            kind: ChangeKind::Moved,
            from: Some(from.into()),
            ..Self::new(to, Some(before), Some(after), credit)
        }
    }
}

/// Changes by one author that follow each other more closely than this are one burst.
const BURST_GAP: Duration = Duration::from_secs(2);

impl Db<'_> {
    /// Adds a change, and the event that announces it.
    pub fn record_change(&self, workspace: WorkspaceId, change: &NewChange) -> Result<()> {
        let NewChange {
            path,
            kind,
            from,
            before,
            after,
            credit,
            summary,
            undo_id,
            repairs,
            reverts,
            kept,
            is_unwatched,
        } = change;
        let id = self.newest_change_id()?.next();
        self.execute(
            "INSERT INTO changes (id, at, workspace_id, path, kind, from_path, author_kind, author_name, run_id,
                invocation_id, candidates, certainty, cause, before_version, before_mode, after_version, after_mode,
                added, removed, truncated, omitted, group_id, undo_id, reverts, repairs, patch, basis, is_by_tool,
                is_unwatched, kept_state, kept_size, kept_name)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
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
                Named(credit.basis),
                credit.is_by_tool,
                is_unwatched,
                Named(kept.as_ref().map(|kept| kept.state)),
                kept.as_ref().map(|kept| kept.size.cast_signed()),
                kept.as_ref().and_then(|kept| kept.name.as_ref()),
            ],
        )?;
        self.execute(
            "INSERT INTO events (at, type, workspace_id, run_id, change_id) VALUES (?1, ?2, ?3, ?4, ?5)",
            (self.now, Change::TYPE, workspace, &credit.author.run_id, id),
        )?;
        // A stale write and its repair are woven in as one change, unless the repair is taken back.
        let mut stale_writes = BTreeSet::from_iter(*repairs);
        for reverted in
            BTreeSet::from_iter(reverts.iter().flatten().map(|AtomId(change, _)| ChangeId(*change)))
        {
            let repaired =
                self.optional("SELECT repairs FROM changes WHERE id = ?1", [reverted], |row| row.get(0))?;
            stale_writes.extend::<Option<ChangeId>>(repaired.flatten());
        }
        for stale in stale_writes {
            self.revise(stale)?;
        }
        Ok(())
    }

    /// Notes that a change is to be read differently now, so that it is woven in anew.
    pub(crate) fn revise(&self, id: ChangeId) -> Result<()> {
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

    pub fn set_imports(&self, id: ChangeId, imports: &[Import]) -> Result<()> {
        self.execute("UPDATE changes SET imports = ?2 WHERE id = ?1", (id, Json(imports)))?;
        self.revise(id)
    }

    pub fn set_exported_to(&self, id: ChangeId, path: &str) -> Result<()> {
        self.execute("UPDATE changes SET exported_to = ?2 WHERE id = ?1", (id, path)).map(drop)
    }

    /// Notes what a stale write should have written. The writes that have followed it so far are checked against that.
    pub fn set_meant(&self, id: ChangeId, version: Version) -> Result<()> {
        self.execute(
            "UPDATE changes SET meant_version = ?2, meant_through = ?3 WHERE id = ?1",
            (id, version, self.newest_change_id()?),
        )
        .map(drop)
    }

    /// Notes that a file's changes from `first` to `last` are one write.
    pub fn join_pieces(&self, workspace: WorkspaceId, first: ChangeId, last: &Change) -> Result<()> {
        self.execute(
            "UPDATE changes SET piece = iif(id = ?4, ?5, ?6) WHERE workspace_id = ?1 AND path = ?2 AND id BETWEEN ?3 AND ?4",
            (workspace, &last.path, first, last.id, Named(Piece::Last), Named(Piece::Early)),
        )?;
        self.revise(first)
    }

    /// The group that a change continues. Each save is a group of its own.
    fn burst_of(&self, workspace: WorkspaceId, change: &NewChange) -> Result<Option<ChangeId>> {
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

/// Selects the columns that [`change`] reads.
macro_rules! select_changes {
    () => {
        "SELECT changes.id, at, root, path, kind, from_path, before_version, before_mode, after_version, after_mode,
                author_kind, author_name, run_id, invocation_id, candidates, certainty, cause,
                added, removed, patch, truncated, omitted, group_id, undo_id, reverts, repairs,
                head_mark, meant_version, meant_through, basis, git_steps, stash, imports, exported_to,
                is_by_tool, move_id, action, summary, files, origin, run_name,
                is_unwatched, kept_state, kept_size, kept_name, piece,
                EXISTS (SELECT 1 FROM redos WHERE redos.undo_id = changes.undo_id)
         FROM changes JOIN workspaces ON workspaces.id = workspace_id
         LEFT JOIN (SELECT id AS move_id, action, summary, files, origin, run_name FROM head_moves)
            ON move_id = head_move_id "
    };
}
pub(crate) use select_changes;

pub(crate) fn change(row: &Row) -> rusqlite::Result<Change> {
    let after = FileState::from_columns(row, 8)?;
    let author = Author {
        kind: row.get::<_, Named<_>>(10)?.0,
        name: row.get(11)?,
        run_id: row.get(12)?,
        invocation_id: row.get(13)?,
        candidates: row.get::<_, Json<_>>(14)?.0,
    };
    Ok(Change {
        id: row.get(0)?,
        at: row.get(1)?,
        root: row.get(2)?,
        path: row.get(3)?,
        kind: row.get::<_, Named<_>>(4)?.0,
        from: row.get(5)?,
        version: after.map(|state| state.version),
        credit: Credit::from_stored(
            author,
            row.get::<_, Named<_>>(15)?.0,
            row.get::<_, Named<_>>(29)?.0,
            row.get::<_, Named<_>>(16)?.0,
            row.get(34)?,
        ),
        summary: Summary {
            added: row.get(17)?,
            removed: row.get(18)?,
            patch: row.get(19)?,
            truncated: row.get(20)?,
            omitted: row.get::<_, Named<_>>(21)?.0,
        },
        group_id: row.get(22)?,
        undo_id: row.get(23)?,
        is_redo: row.get(46)?,
        repairs: row.get(25)?,
        head_mark: row.get::<_, Named<_>>(26)?.0,
        git_steps: row.get::<_, Json<_>>(30)?.0,
        stash: row.get(31)?,
        imports: row.get::<_, Json<_>>(32)?.0,
        exported_to: row.get(33)?,
        head_move: HeadMove::from_columns(row, 35)?,
        is_unwatched: row.get(41)?,
        kept: Kept::from_columns(row, 42)?,
        meant: row.get::<_, Option<_>>(27)?.zip(row.get(28)?),
        piece: row.get::<_, Named<_>>(45)?.0,
        before: FileState::from_columns(row, 6)?,
        after,
        reverts: row.get::<_, Json<_>>(24)?.0,
    })
}

impl Db<'_> {
    /// Says which parts of a change a move brought.
    pub fn set_git_steps(&self, change: &Change, steps: &[GitStep], move_id: i64) -> Result<()> {
        let move_id = Some(move_id).filter(|_| !steps.is_empty());
        let sql = "UPDATE changes SET git_steps = ?2, head_move_id = ?3 WHERE id = ?1";
        self.execute(sql, (change.id, Json(steps), move_id))?;
        let author = &change.credit.author;
        if matches!(author.kind, AuthorKind::Run | AuthorKind::Ambiguous) {
            self.execute("UPDATE head_moves SET run_name = ?2 WHERE id = ?1", (move_id, &author.name))?;
        }
        self.check_for_losses_again(change.id)?;
        self.revise(change.id)
    }
}
