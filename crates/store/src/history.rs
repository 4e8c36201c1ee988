//! Reading the journal: by id, author and file, and as bursts.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;

use crate::changes::{change, select_changes};
use crate::db::{Named, at_or_beneath};
use crate::head_moves::is_brought;
use crate::{
    Change, ChangeId, ChangeKind, Credit, Db, FileState, HeadMove, InvocationId, RunId, Time, UndoId,
    WorkspaceId,
};

const PATHS_SHOWN: u32 = 5;

/// Each part that is set narrows the result.
#[derive(Debug, Clone, Default)]
pub struct ChangeFilter<'a> {
    /// A folder, or a file under this one name.
    pub beneath: &'a str,
    pub run_id: Option<&'a RunId>,
    pub invocation_id: Option<&'a InvocationId>,
    pub undo_id: Option<&'a UndoId>,
    pub group_id: Option<ChangeId>,
    pub before: Option<ChangeId>,
    pub after: Option<ChangeId>,
    /// Of the changes that a move of HEAD brought, list only the first.
    pub folds_head_moves: bool,
}

/// One save, or one burst of changes by one author, such as a checkout or an undo.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ChangeGroup {
    pub id: ChangeId,
    #[serde(flatten)]
    pub credit: Credit,
    pub undo_id: Option<UndoId>,
    /// Its undo took back another undo.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_redo: bool,
    /// Set if the group is what a move of git's HEAD brought.
    pub head_move: Option<HeadMove>,
    pub started_at: Time,
    pub ended_at: Time,
    pub change_count: u32,
    pub added: i64,
    pub removed: i64,
    /// The first few.
    pub paths: Vec<String>,
}

/// A file that a run changed.
#[derive(Debug)]
pub struct RunWrite {
    pub run_id: RunId,
    pub path: String,
    pub last_at: Time,
}

/// The kind of a change's author, and whether they wrote it with git.
pub type WrittenBy = (crate::AuthorKind, bool);

impl Db<'_> {
    /// Newest first.
    pub fn run_writes_since(&self, workspace: WorkspaceId, time: Time) -> Result<Vec<RunWrite>> {
        self.all(
            "SELECT run_id, path, max(at) FROM changes WHERE id > ?2 AND +workspace_id = ?1 AND author_kind = 'run'
             GROUP BY +run_id, path ORDER BY max(id) DESC",
            (workspace, self.newest_change_before(time)?),
            |row| Ok(RunWrite { run_id: row.get(0)?, path: row.get(1)?, last_at: row.get(2)? }),
        )
    }

    pub fn change(&self, id: ChangeId) -> Result<Option<Change>> {
        self.optional(concat!(select_changes!(), "WHERE changes.id = ?1"), [id], change)
    }

    /// Each name that has changes with an id in a range, with the last of those.
    pub fn changed_names(&self, ids: Range<ChangeId>) -> Result<Vec<(WorkspaceId, String, ChangeId)>> {
        self.all(
            "SELECT workspace_id, path, max(id) FROM changes WHERE id >= ?1 AND id < ?2 GROUP BY +workspace_id, +path",
            (ids.start, ids.end),
            |row| row.try_into(),
        )
    }

    /// Whether an undo has taken back any part of a change.
    pub fn is_reverted(&self, id: ChangeId) -> Result<bool> {
        self.value(
            "SELECT EXISTS (SELECT 1 FROM changes INDEXED BY changes_by_undo
                WHERE undo_id IS NOT NULL AND +id > ?1 AND instr(reverts, '[' || ?1 || ','))",
            [id],
        )
    }

    /// This comes before the undo's changes, whose events say it.
    pub fn mark_as_redo(&self, undo_id: &UndoId) -> Result<()> {
        self.execute("INSERT INTO redos (undo_id) VALUES (?1)", [undo_id]).map(drop)
    }

    pub fn workspace_of_change(&self, id: ChangeId) -> Result<Option<WorkspaceId>> {
        self.optional("SELECT workspace_id FROM changes WHERE id = ?1", [id], |row| row.get(0))
    }

    pub fn workspace_of_undo(&self, undo_id: &UndoId) -> Result<Option<WorkspaceId>> {
        self.optional(
            "SELECT workspace_id FROM changes WHERE undo_id = ?1 ORDER BY id LIMIT 1",
            [undo_id],
            |row| row.get(0),
        )
    }

    /// Each path that a change after the id `after` touched, with the state that it left there, and who did.
    /// Oldest first.
    pub fn states_since(
        &self,
        workspace: WorkspaceId,
        after: ChangeId,
    ) -> Result<Vec<(String, Option<FileState>, WrittenBy)>> {
        self.all(
            "SELECT path, after_version, after_mode, author_kind, cause = 'git', id FROM changes WHERE id > ?2 AND +workspace_id = ?1
             UNION ALL SELECT from_path, NULL, NULL, author_kind, cause = 'git', id FROM changes WHERE id > ?2 AND +workspace_id = ?1 AND +from_path NOTNULL
             ORDER BY id",
            (workspace, after),
            |row| Ok((row.get(0)?, FileState::from_columns(row, 1)?, (row.get::<_, crate::db::Named<_>>(3)?.0, row.get(4)?))),
        )
    }

    /// The id of the newest change in any workspace that was recorded before `time`, or 0.
    pub fn newest_change_before(&self, time: Time) -> Result<ChangeId> {
        self.value(
            "SELECT coalesce((SELECT id FROM changes WHERE at < ?1 ORDER BY id DESC LIMIT 1), 0)",
            [time],
        )
    }

    pub fn newest_change_id(&self) -> Result<ChangeId> {
        self.value("SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'changes'", [])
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

    /// Newest first.
    pub fn changes(&self, workspace: WorkspaceId, filter: &ChangeFilter, limit: u32) -> Result<Vec<Change>> {
        let ChangeFilter {
            beneath,
            run_id,
            invocation_id,
            undo_id,
            group_id,
            before,
            after,
            folds_head_moves,
        } = filter;
        // Only the conditions that are set are written out, so that SQLite can pick the index for them.
        let conditions = [
            (!beneath.is_empty(), at_or_beneath!()),
            (run_id.is_some(), "run_id = ?3"),
            (invocation_id.is_some(), "invocation_id = ?4"),
            (undo_id.is_some(), "undo_id = ?5"),
            (group_id.is_some(), "group_id = ?6"),
            (before.is_some(), "changes.id < ?7"),
            (after.is_some(), "changes.id > ?8"),
            (*folds_head_moves, concat!("(changes.id = group_id OR NOT ", is_brought!(), ")")),
        ];
        let conditions: String =
            conditions.iter().filter(|(set, _)| *set).flat_map(|(_, sql)| [" AND ", sql]).collect();
        // `+` keeps SQLite from using an index on the workspace alone, after which it would have to sort.
        let workspace_id =
            if beneath.is_empty() && group_id.is_none() { "+workspace_id" } else { "workspace_id" };
        let sql = format!(
            "{} WHERE {workspace_id} = ?1 {conditions} ORDER BY changes.id DESC LIMIT ?9",
            select_changes!()
        );
        self.all(
            &sql,
            (workspace, beneath, run_id, invocation_id, undo_id, group_id, before, after, limit),
            change,
        )
    }

    /// The files that an invocation changed in this way, among the changes above the id `after`.
    pub fn paths_changed(
        &self,
        workspace: WorkspaceId,
        invocation_id: &InvocationId,
        kind: ChangeKind,
        after: ChangeId,
    ) -> Result<Vec<String>> {
        self.all(
            "SELECT DISTINCT path FROM changes WHERE id > ?2 AND +workspace_id = ?1 AND invocation_id = ?3 AND kind = ?4",
            (workspace, after, invocation_id, Named(kind)),
            |row| row.get(0),
        )
    }

    /// Whether a change above the id `after` put a file beneath this folder, or took one from there.
    pub fn has_changes_beneath(&self, workspace: WorkspaceId, folder: &str, after: ChangeId) -> Result<bool> {
        self.value(
            "SELECT EXISTS (SELECT 1 FROM changes WHERE workspace_id = ?1 AND path > ?2 || '/' AND path < ?2 || '0' AND +id > ?3
                UNION ALL SELECT 1 FROM changes WHERE workspace_id = ?1 AND from_path > ?2 || '/' AND from_path < ?2 || '0' AND +id > ?3)",
            (workspace, folder, after),
        )
    }

    /// The first change under this name that was recorded after `time`.
    pub fn first_change_since(
        &self,
        workspace: WorkspaceId,
        path: &str,
        time: Time,
    ) -> Result<Option<Change>> {
        self.optional(
            concat!(
                select_changes!(),
                "WHERE workspace_id = ?1 AND path = ?2 AND at > ?3 ORDER BY changes.id LIMIT 1"
            ),
            (workspace, path, time),
            change,
        )
    }

    /// The changes under this one name whose ids are in a range. Newest first.
    pub fn changes_at(
        &self,
        workspace: WorkspaceId,
        path: &str,
        ids: Range<ChangeId>,
        limit: u32,
    ) -> Result<Vec<Change>> {
        self.all(
            concat!(select_changes!(), "WHERE workspace_id = ?1 AND path = ?2 AND changes.id >= ?3 AND changes.id < ?4 ORDER BY changes.id DESC LIMIT ?5"),
            (workspace, path, ids.start, ids.end, limit),
            change,
        )
    }

    /// Newest first.
    pub fn groups(&self, workspace: WorkspaceId, before: ChangeId, limit: u32) -> Result<Vec<ChangeGroup>> {
        let rows: Vec<(ChangeId, ChangeId, Time, u32, i64, i64)> = self.all(
            "SELECT group_id, min(id), max(at), count(*), sum(added), sum(removed) FROM changes
             WHERE workspace_id = ?1 AND group_id < ?2 GROUP BY group_id ORDER BY group_id DESC LIMIT ?3",
            (workspace, before, limit),
            |row| row.try_into(),
        )?;
        let mut groups = Vec::new();
        for (id, first, ended_at, changes, added, removed) in rows {
            let Some(Change { credit, undo_id, is_redo, at, head_move, .. }) = self.change(first)? else {
                continue;
            };
            let paths = self.all(
                "SELECT DISTINCT path FROM changes INDEXED BY changes_by_group WHERE workspace_id = ?1 AND group_id = ?2 LIMIT ?3",
                (workspace, id, PATHS_SHOWN),
                |row| row.get(0),
            )?;
            groups.push(ChangeGroup {
                id,
                head_move: head_move.filter(|_| credit.is_from_commit()),
                credit,
                undo_id,
                is_redo,
                started_at: at,
                ended_at,
                change_count: changes,
                added,
                removed,
                paths,
            });
        }
        Ok(groups)
    }
}
