//! The folders that have been opened, with their tabs and expanded folders.

use rusqlite::Row;
use rusqlite::types::{FromSql, FromSqlResult, ToSql, ToSqlOutput, ValueRef};
use sidebench_error::Result;

use crate::db::at_or_beneath;
use crate::{ChangeId, Db, RunId, Time};

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WorkspaceId(i64);

#[derive(Debug, Clone)]
pub struct WorkspaceRow {
    pub id: WorkspaceId,
    pub root: String,
    /// When the last complete scan began.
    pub scanned_at: Option<Time>,
    /// Set for a run's worktree.
    pub origin: Option<Origin>,
}

/// Whose worktree a workspace is.
#[derive(Debug, Clone)]
pub struct Origin {
    pub run_id: RunId,
    /// The workspace that it is a copy of.
    pub workspace: WorkspaceId,
    pub root: String,
}

/// A list of paths that every surface shares, in the order in which they were added.
#[derive(Debug, Clone, Copy)]
pub enum PathList {
    Tabs,
    ExpandedFolders,
}

impl PathList {
    fn table(self) -> &'static str {
        match self {
            Self::Tabs => "tabs",
            Self::ExpandedFolders => "expanded_folders",
        }
    }
}

impl Db<'_> {
    /// Marks a folder as open. One that was open before keeps its id, and so its history.
    pub fn open_workspace(&self, root: &str) -> Result<WorkspaceRow> {
        self.execute(
            "INSERT INTO workspaces (root, is_open) VALUES (?1, true) ON CONFLICT DO UPDATE SET is_open = true",
            [root],
        )?;
        let id = self.value("SELECT id FROM workspaces WHERE root = ?1", [root])?;
        let scanned_at = self.value("SELECT scanned_at FROM workspaces WHERE id = ?1", [id])?;
        Ok(WorkspaceRow { id, root: root.into(), scanned_at, origin: None })
    }

    /// A worktree is opened when it is used, so it never counts as open.
    pub fn add_worktree_workspace(&self, root: &str) -> Result<WorkspaceId> {
        self.value("INSERT INTO workspaces (root, is_open) VALUES (?1, false) RETURNING id", [root])
    }

    /// Those that have not been discarded, oldest first.
    pub fn worktrees(&self) -> Result<Vec<WorkspaceRow>> {
        self.all(
            "SELECT own.id, own.root, own.scanned_at, run_id, main.id, main.root FROM worktrees
             JOIN workspaces AS own ON own.id = worktrees.workspace_id JOIN runs ON runs.id = run_id
             JOIN workspaces AS main ON main.id = runs.workspace_id WHERE discarded_at IS NULL ORDER BY own.id",
            [],
            |row| {
                let origin = Origin { run_id: row.get(3)?, workspace: row.get(4)?, root: row.get(5)? };
                Ok(WorkspaceRow { origin: Some(origin), ..workspace_row(row)? })
            },
        )
    }

    pub fn close_workspace(&self, id: WorkspaceId) -> Result<()> {
        self.execute("UPDATE workspaces SET is_open = false WHERE id = ?1", [id])?;
        Ok(())
    }

    pub fn open_workspaces(&self) -> Result<Vec<WorkspaceRow>> {
        self.all("SELECT id, root, scanned_at FROM workspaces WHERE is_open ORDER BY id", [], workspace_row)
    }

    pub fn set_scanned_at(&self, id: WorkspaceId, time: Time) -> Result<()> {
        self.execute("UPDATE workspaces SET scanned_at = ?2 WHERE id = ?1", (id, time))?;
        Ok(())
    }

    pub fn folder_id(&self, id: WorkspaceId) -> Result<Option<String>> {
        self.value("SELECT folder_id FROM workspaces WHERE id = ?1", [id])
    }

    /// The workspaces that were this folder when they were last opened. Worktrees are not among them.
    pub fn workspaces_in_folder(&self, folder_id: Option<&str>) -> Result<Vec<WorkspaceRow>> {
        self.all(
            "SELECT id, root, scanned_at FROM workspaces WHERE folder_id IS ?1 AND id NOT IN (SELECT workspace_id FROM worktrees)",
            [folder_id],
            workspace_row,
        )
    }

    /// Follows a folder to its new path. What another folder left under that path is filed under the old one.
    pub fn move_workspace(&self, from: &str, to: &str) -> Result<()> {
        for table in ["workspaces", "trust", "definition_versions"] {
            let sql = format!("UPDATE {table} SET root = ?2 WHERE root = ?1");
            // No root is relative, so this name is free for the swap.
            for (old, new) in [(to, "displaced"), (from, to), ("displaced", from)] {
                self.execute(&sql, (old, new))?;
            }
        }
        self.execute("DELETE FROM trust WHERE root = ?1", [from]).map(drop)
    }

    pub fn set_folder_id(&self, id: WorkspaceId, folder_id: &str) -> Result<()> {
        self.execute("UPDATE workspaces SET folder_id = ?2 WHERE id = ?1", (id, folder_id)).map(drop)
    }

    pub fn swept_through(&self, id: WorkspaceId) -> Result<ChangeId> {
        self.value("SELECT judged_through FROM workspaces WHERE id = ?1", [id])
    }

    /// Moves the sweep's position, unless it has been set back since it was `from`.
    pub fn advance_swept_through(&self, id: WorkspaceId, from: ChangeId, to: ChangeId) -> Result<()> {
        let sql = "UPDATE workspaces SET judged_through = ?3 WHERE id = ?1 AND judged_through = ?2";
        self.execute(sql, (id, from, to)).map(drop)
    }

    /// The paths of a list that are at or beneath `path`. The empty path is the root.
    pub fn listed(&self, id: WorkspaceId, list: PathList, path: &str) -> Result<Vec<String>> {
        let sql = format!(
            "SELECT path FROM {} WHERE workspace_id = ?1 AND {} ORDER BY id",
            list.table(),
            at_or_beneath!()
        );
        self.all(&sql, (id, path), |row| row.get(0))
    }

    /// Returns whether the path is new to the list.
    pub fn list(&self, id: WorkspaceId, list: PathList, path: &str) -> Result<bool> {
        let sql = format!("INSERT OR IGNORE INTO {} (workspace_id, path) VALUES (?1, ?2)", list.table());
        Ok(self.execute(&sql, (id, path))? > 0)
    }

    /// Returns whether the path was on the list.
    pub fn unlist(&self, id: WorkspaceId, list: PathList, path: &str) -> Result<bool> {
        let sql = format!("DELETE FROM {} WHERE workspace_id = ?1 AND path = ?2", list.table());
        Ok(self.execute(&sql, (id, path))? > 0)
    }

    /// Removes and returns the paths at or beneath `path`.
    pub fn unlist_beneath(&self, id: WorkspaceId, list: PathList, path: &str) -> Result<Vec<String>> {
        let paths = self.listed(id, list, path)?;
        for path in &paths {
            self.unlist(id, list, path)?;
        }
        Ok(paths)
    }

    /// Rewrites the paths at or beneath `from`, which keep their places in the list, and counts them.
    pub fn relist(&self, id: WorkspaceId, list: PathList, from: &str, to: &str) -> Result<usize> {
        let sql = format!(
            "UPDATE OR REPLACE {} SET path = ?3 || substr(path, length(?2) + 1) WHERE workspace_id = ?1 AND {}",
            list.table(),
            at_or_beneath!()
        );
        self.execute(&sql, (id, from, to))
    }
}

fn workspace_row(row: &Row) -> rusqlite::Result<WorkspaceRow> {
    Ok(WorkspaceRow { id: row.get(0)?, root: row.get(1)?, scanned_at: row.get(2)?, origin: None })
}

impl std::fmt::Display for WorkspaceId {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

impl ToSql for WorkspaceId {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        self.0.to_sql()
    }
}

impl FromSql for WorkspaceId {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        i64::column_result(value).map(Self)
    }
}
