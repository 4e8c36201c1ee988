//! The text that each agent believes each file to hold.

use std::ops::Range;

use sidebench_error::Result;

use crate::db::{Json, at_or_beneath};
use crate::{Db, RunId, Time, Version, WorkspaceId};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StoredView {
    pub version: Version,
    /// The lines of that version, counted from 0, that the caller was not shown.
    pub unread: Vec<Range<usize>>,
    /// What the caller's last write left on disk, if that has others' changes which it has not read.
    pub result: Option<Version>,
    /// Whether it was given that text, or only its version.
    pub result_shown: bool,
}

impl StoredView {
    pub fn whole(version: Version) -> Self {
        Self { version, unread: vec![], result: None, result_shown: false }
    }
}

/// The name under which the views of a run, a token or a run's subagent are stored.
pub fn viewer_of(id: &str, subagent: Option<&str>) -> String {
    subagent.map_or_else(|| id.into(), |subagent| format!("{id}/{subagent}"))
}

impl Db<'_> {
    /// The subagent of a run that has the newest of its views of a file, unless the run itself has that.
    pub fn last_subagent_to_view(
        &self,
        workspace: WorkspaceId,
        path: &str,
        run_id: &RunId,
    ) -> Result<Option<String>> {
        let viewer: Option<String> = self.optional(
            "SELECT viewer FROM views WHERE workspace_id = ?1 AND path = ?2 AND substr(viewer, 1, length(?3)) = ?3
             ORDER BY at DESC",
            (workspace, path, run_id),
            |row| row.get(0),
        )?;
        Ok(viewer.and_then(|viewer| Some(viewer.split_once('/')?.1.to_owned())))
    }

    /// A view, with the time at which it was stored.
    pub fn view(
        &self,
        workspace: WorkspaceId,
        path: &str,
        viewer: &str,
    ) -> Result<Option<(StoredView, Time)>> {
        self.optional(
            "SELECT version, unread, result, result_shown, at FROM views
             WHERE workspace_id = ?1 AND path = ?2 AND viewer = ?3",
            (workspace, path, viewer),
            |row| {
                let view = StoredView {
                    version: row.get(0)?,
                    unread: row.get::<_, Json<_>>(1)?.0,
                    result: row.get(2)?,
                    result_shown: row.get(3)?,
                };
                Ok((view, row.get(4)?))
            },
        )
    }

    /// The files that a caller has seen or written, the latest first.
    pub fn viewed_paths(&self, viewer: &str) -> Result<Vec<String>> {
        self.all("SELECT path FROM views WHERE viewer = ?1 ORDER BY at DESC", [viewer], |row| row.get(0))
    }

    pub fn set_view(
        &self,
        workspace: WorkspaceId,
        path: &str,
        viewer: &str,
        view: &StoredView,
    ) -> Result<()> {
        self.execute(
            "REPLACE INTO views (workspace_id, path, viewer, version, unread, result, result_shown, at) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
            (workspace, path, viewer, view.version, Json(&view.unread), view.result, view.result_shown, self.now),
        )?;
        Ok(())
    }

    /// Copies views to a file's new path. They are not moved, since an agent that saves to the old path has to be told
    /// that its file is gone.
    pub fn copy_views(&self, workspace: WorkspaceId, from: &str, to: &str) -> Result<()> {
        self.execute(
            concat!(
                "REPLACE INTO views (workspace_id, path, viewer, version, unread, result, result_shown, at)
                 SELECT workspace_id, ?3 || substr(path, length(?2) + 1), viewer, version, unread, result, result_shown, at
                 FROM views WHERE workspace_id = ?1 AND ",
                at_or_beneath!()
            ),
            (workspace, from, to),
        )?;
        Ok(())
    }

    /// Drops a caller's views of the files at or beneath `path`, once it knows that they are gone.
    pub fn forget_views(&self, workspace: WorkspaceId, path: &str, viewer: &str) -> Result<()> {
        self.execute(
            concat!("DELETE FROM views WHERE workspace_id = ?1 AND viewer = ?3 AND ", at_or_beneath!()),
            (workspace, path, viewer),
        )?;
        Ok(())
    }
}
