//! Follows a file through its moves.

use std::collections::BTreeSet;
use std::ops::Range;

use sidebench_error::Result;

use crate::db::at_or_beneath;
use crate::{Change, ChangeId, Db, WorkspaceId};

/// A name that a file has had, and the ids among which the changes under that name are this file's.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileName {
    pub path: String,
    pub ids: Range<ChangeId>,
}

impl FileName {
    pub fn holds(&self, change: &Change) -> bool {
        self.path == change.path && self.ids.contains(&change.id)
    }
}

impl Db<'_> {
    /// The names of the file that was at `path` just before the id `before`. Newest first; never empty.
    pub fn file_names(&self, workspace: WorkspaceId, path: &str, before: ChangeId) -> Result<Vec<FileName>> {
        let mut names = Vec::new();
        let mut next = Some((path.to_owned(), before));
        while let Some((path, before)) = next.take() {
            // What was at this name before it was last moved away, or moved onto, is another file.
            let mut start =
                self.last_move_from(workspace, &path, before)?.map_or(ChangeId::ZERO, |(id, _)| id.next());
            let move_here: Option<(ChangeId, String)> = self.optional(
                "SELECT id, from_path FROM changes INDEXED BY moves_by_path
                 WHERE workspace_id = ?1 AND path = ?2 AND id >= ?3 AND id < ?4 AND from_path IS NOT NULL
                 ORDER BY id DESC LIMIT 1",
                (workspace, &path, start, before),
                |row| row.try_into(),
            )?;
            if let Some((id, from)) = move_here {
                start = id;
                next = Some((from, id));
            }
            names.push(FileName { path, ids: start..before });
        }
        Ok(names)
    }

    /// All the names, earlier and later, of the file that was at `path` when `after` was the newest change.
    pub fn names_since(&self, workspace: WorkspaceId, path: &str, after: ChangeId) -> Result<Vec<FileName>> {
        let (path, taken_at) = self.whereabouts_since(workspace, path, after)?;
        self.file_names(workspace, &path, taken_at.unwrap_or(ChangeId::MAX))
    }

    /// The given files and folders, with every name that a file in them was ever moved from or to, and so on.
    pub fn names_linked_by_moves(
        &self,
        workspace: WorkspaceId,
        paths: &[String],
    ) -> Result<BTreeSet<String>> {
        let mut names: BTreeSet<String> = paths.iter().cloned().collect();
        let mut unvisited = paths.to_vec();
        while let Some(path) = unvisited.pop() {
            let linked: Vec<String> = self.all(
                concat!(
                    "SELECT from_path FROM changes INDEXED BY moves_by_path
                     WHERE workspace_id = ?1 AND from_path IS NOT NULL AND ",
                    at_or_beneath!(),
                    " UNION SELECT destination FROM (
                        SELECT from_path AS path, path AS destination FROM changes WHERE workspace_id = ?1
                     ) WHERE ",
                    at_or_beneath!()
                ),
                (workspace, &path),
                |row| row.get(0),
            )?;
            for name in linked {
                if names.insert(name.clone()) {
                    unvisited.push(name);
                }
            }
        }
        Ok(names)
    }

    /// The id and the destination of the last move away from this name that is below the id `before`.
    pub fn last_move_from(
        &self,
        workspace: WorkspaceId,
        path: &str,
        before: ChangeId,
    ) -> Result<Option<(ChangeId, String)>> {
        self.optional(
            "SELECT id, path FROM changes WHERE workspace_id = ?1 AND from_path = ?2 AND id < ?3 ORDER BY id DESC LIMIT 1",
            (workspace, path, before),
            |row| row.try_into(),
        )
    }

    /// A file's newest changes above the id `after`, under all these names. Newest first.
    pub fn changes_under(
        &self,
        workspace: WorkspaceId,
        names: &[FileName],
        after: ChangeId,
        limit: u32,
    ) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        for FileName { path, ids } in names.iter().take_while(|name| name.ids.end > after) {
            let room = limit - changes.len() as u32;
            changes.extend(self.changes_at(workspace, path, ids.start.max(after.next())..ids.end, room)?);
        }
        Ok(changes)
    }

    /// The ids of a file's changes above the id `after`. Oldest first.
    pub fn change_ids_under(
        &self,
        workspace: WorkspaceId,
        names: &[FileName],
        after: ChangeId,
    ) -> Result<Vec<ChangeId>> {
        let mut all = Vec::new();
        for FileName { path, ids } in names.iter().rev() {
            all.extend(self.all(
                "SELECT id FROM changes WHERE workspace_id = ?1 AND path = ?2 AND id >= ?3 AND id < ?4 ORDER BY id",
                (workspace, path, ids.start.max(after.next()), ids.end),
                |row| row.get::<_, ChangeId>(0),
            )?);
        }
        Ok(all)
    }

    /// The newest of a file's changes that passes a test.
    pub fn last_change_under(
        &self,
        workspace: WorkspaceId,
        names: &[FileName],
        passes: impl Fn(&Change) -> bool,
    ) -> Result<Option<Change>> {
        for FileName { path, ids } in names {
            let mut end = ids.end;
            while let Some(change) = self.changes_at(workspace, path, ids.start..end, 1)?.pop() {
                if passes(&change) {
                    return Ok(Some(change));
                }
                end = change.id;
            }
        }
        Ok(None)
    }

    /// The changes below the id `before` of the file that was at `path` then, under all its names. Oldest first.
    pub fn file_history(&self, workspace: WorkspaceId, path: &str, before: ChangeId) -> Result<Vec<Change>> {
        let names = self.file_names(workspace, path, before)?;
        let mut history = self.changes_under(workspace, &names, ChangeId::ZERO, u32::MAX)?;
        history.reverse();
        Ok(history)
    }

    /// Where the file that a change touched is now, and the id at which another file took its name, if one did.
    pub fn whereabouts(
        &self,
        workspace: WorkspaceId,
        touched: &Change,
    ) -> Result<(String, Option<ChangeId>)> {
        self.whereabouts_since(workspace, &touched.path, touched.id)
    }

    /// As [`Self::whereabouts`], for the file that was at `path` when `after` was the newest change.
    pub fn whereabouts_since(
        &self,
        workspace: WorkspaceId,
        path: &str,
        mut after: ChangeId,
    ) -> Result<(String, Option<ChangeId>)> {
        let mut path = path.to_owned();
        loop {
            let away: Option<(ChangeId, String)> = self.optional(
                "SELECT id, path FROM changes WHERE workspace_id = ?1 AND from_path = ?2 AND id > ?3 ORDER BY id LIMIT 1",
                (workspace, &path, after),
                |row| row.try_into(),
            )?;
            let onto: Option<ChangeId> = self.value(
                "SELECT min(id) FROM changes INDEXED BY moves_by_path
                 WHERE workspace_id = ?1 AND path = ?2 AND id > ?3 AND from_path IS NOT NULL",
                (workspace, &path, after),
            )?;
            match away {
                Some((id, to)) if onto.is_none_or(|onto| id < onto) => (path, after) = (to, id),
                _ => return Ok((path, onto)),
            }
        }
    }
}
