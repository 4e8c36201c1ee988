//! What each file held when it was last looked at, and the overwrites that are under way.

use std::collections::HashMap;

use rusqlite::Row;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;

use crate::db::at_or_beneath;
use crate::{Db, Version, WorkspaceId};

/// The part of a file whose change counts as a change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileState {
    pub version: Version,
    pub mode: u32,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct KnownFile {
    pub state: FileState,
    /// While the file's stamp equals this one, a scan need not read it.
    pub stamp: Option<i64>,
    /// The id of the git blob that holds the content, if the store does not.
    pub git_object: Option<Vec<u8>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PendingWrite {
    pub path: String,
    pub before: Version,
    pub after: Version,
}

impl FileState {
    pub fn is_symlink(self) -> bool {
        self.mode & 0o170_000 == 0o120_000
    }

    pub fn is_folder(self) -> bool {
        self.mode & 0o170_000 == 0o040_000
    }

    /// Only what means the same on every machine: the type, and the permissions of a regular file.
    pub fn portable(self) -> Self {
        Self { mode: if self.is_symlink() { 0o120_777 } else { 0o100_000 | self.mode & 0o777 }, ..self }
    }

    /// Reads a version at `column` and a mode after it, both of which may be null.
    pub(crate) fn from_columns(row: &Row, column: usize) -> rusqlite::Result<Option<Self>> {
        let version: Option<_> = row.get(column)?;
        let mode: Option<_> = row.get(column + 1)?;
        Ok(version.zip(mode).map(|(version, mode)| Self { version, mode }))
    }
}

impl Db<'_> {
    pub fn known_file(&self, workspace: WorkspaceId, path: &str) -> Result<Option<KnownFile>> {
        self.optional(
            "SELECT version, mode, stamp, git_object FROM files WHERE workspace_id = ?1 AND path = ?2",
            (workspace, path),
            known_file,
        )
    }

    /// Whether the store itself has the file's content, and is not about to drop it.
    pub fn is_preserved(&self, file: &KnownFile) -> Result<bool> {
        Ok(file.git_object.is_none() && self.has_fresh_blob(file.state.version)?)
    }

    /// The known files at or beneath `path`, with their stamps. The empty path is the root.
    pub fn known_stamps(&self, workspace: WorkspaceId, path: &str) -> Result<Vec<(String, Option<i64>)>> {
        self.all(
            concat!("SELECT path, stamp FROM files WHERE workspace_id = ?1 AND ", at_or_beneath!()),
            (workspace, path),
            |row| Ok((row.get(0)?, row.get(1)?)),
        )
    }

    /// The known files whose content only git holds.
    pub fn files_left_to_git(&self, workspace: WorkspaceId) -> Result<Vec<String>> {
        self.all(
            "SELECT path FROM files WHERE workspace_id = ?1 AND git_object NOTNULL",
            [workspace],
            |row| row.get(0),
        )
    }

    /// The known files at or beneath `path` whose content neither the store nor git holds.
    pub fn files_without_content(&self, workspace: WorkspaceId, path: &str) -> Result<Vec<String>> {
        self.all(
            concat!(
                "SELECT path FROM files WHERE workspace_id = ?1 AND git_object ISNULL
                 AND NOT EXISTS (SELECT 1 FROM blobs WHERE blobs.version = files.version) AND ",
                at_or_beneath!()
            ),
            (workspace, path),
            |row| row.get(0),
        )
    }

    pub fn known_states(&self, workspace: WorkspaceId) -> Result<HashMap<String, FileState>> {
        let rows =
            self.all("SELECT path, version, mode FROM files WHERE workspace_id = ?1", [workspace], |row| {
                Ok((row.get(0)?, FileState { version: row.get(1)?, mode: row.get(2)? }))
            })?;
        Ok(rows.into_iter().collect())
    }

    pub fn set_known_file(&self, workspace: WorkspaceId, path: &str, file: Option<&KnownFile>) -> Result<()> {
        match file {
            Some(KnownFile { state, stamp, git_object }) => self.execute(
                "REPLACE INTO files (workspace_id, path, version, mode, stamp, git_object)
                 VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
                (workspace, path, state.version, state.mode, stamp, git_object),
            )?,
            None => {
                self.execute("DELETE FROM files WHERE workspace_id = ?1 AND path = ?2", (workspace, path))?
            }
        };
        Ok(())
    }

    pub fn begin_write(&self, workspace: WorkspaceId, write: &PendingWrite) -> Result<()> {
        self.execute(
            "REPLACE INTO pending_writes (workspace_id, path, before, after) VALUES (?1, ?2, ?3, ?4)",
            (workspace, &write.path, write.before, write.after),
        )?;
        Ok(())
    }

    pub fn end_write(&self, workspace: WorkspaceId, path: &str) -> Result<()> {
        self.execute("DELETE FROM pending_writes WHERE workspace_id = ?1 AND path = ?2", (workspace, path))?;
        Ok(())
    }

    pub fn pending_writes(&self, workspace: WorkspaceId) -> Result<Vec<PendingWrite>> {
        self.all(
            "SELECT path, before, after FROM pending_writes WHERE workspace_id = ?1",
            [workspace],
            |row| Ok(PendingWrite { path: row.get(0)?, before: row.get(1)?, after: row.get(2)? }),
        )
    }
}

fn known_file(row: &Row) -> rusqlite::Result<KnownFile> {
    Ok(KnownFile {
        state: FileState { version: row.get(0)?, mode: row.get(1)? },
        stamp: row.get(2)?,
        git_object: row.get(3)?,
    })
}
