//! The text of a file as each caller last saw it, which guards an agent's saves.

use std::ops::Range;

use sidebench_error::Result;

use crate::db::{Json, at_or_beneath};
use crate::{Db, Time, Version, WorkspaceId};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sighting {
    pub version: Version,
    /// The lines of that version, counted from 0, that the caller was not shown.
    pub unread: Vec<Range<usize>>,
    /// What the caller's last write left on disk, if that has others' changes which it has not read.
    pub result: Option<Version>,
    /// Whether it was given that text, or only its version.
    pub result_shown: bool,
}

impl Sighting {
    pub fn whole(version: Version) -> Self {
        Self { version, unread: vec![], result: None, result_shown: false }
    }
}

impl Db<'_> {
    pub fn sighting(&self, workspace: WorkspaceId, path: &str, viewer: &str) -> Result<Option<Sighting>> {
        self.optional(
            "SELECT version, unread, result, result_shown FROM sightings WHERE workspace_id = ?1 AND path = ?2 AND viewer = ?3",
            (workspace, path, viewer),
            |row| Ok(Sighting { version: row.get(0)?, unread: row.get::<_, Json<_>>(1)?.0, result: row.get(2)?, result_shown: row.get(3)? }),
        )
    }

    /// When a caller last saw the file or wrote to it.
    pub fn sighted_at(&self, workspace: WorkspaceId, path: &str, viewer: &str) -> Result<Option<Time>> {
        self.value(
            "SELECT max(at) FROM sightings WHERE workspace_id = ?1 AND path = ?2 AND viewer = ?3",
            (workspace, path, viewer),
        )
    }

    /// The files that a caller has seen or written, the latest first.
    pub fn sighted_paths(&self, viewer: &str) -> Result<Vec<String>> {
        self.all("SELECT path FROM sightings WHERE viewer = ?1 ORDER BY at DESC", [viewer], |row| row.get(0))
    }

    pub fn set_sighting(
        &self,
        workspace: WorkspaceId,
        path: &str,
        viewer: &str,
        seen: &Sighting,
    ) -> Result<()> {
        self.execute(
            "REPLACE INTO sightings (workspace_id, path, viewer, version, unread, result, result_shown, at) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
            (workspace, path, viewer, seen.version, Json(&seen.unread), seen.result, seen.result_shown, self.now),
        )?;
        Ok(())
    }

    /// Copies, not moves: an agent that saves to the old path has to be told that its file is gone.
    pub fn carry_sightings(&self, workspace: WorkspaceId, from: &str, to: &str) -> Result<()> {
        self.execute(
            concat!(
                "REPLACE INTO sightings (workspace_id, path, viewer, version, unread, result, result_shown, at)
                 SELECT workspace_id, ?3 || substr(path, length(?2) + 1), viewer, version, unread, result, result_shown, at
                 FROM sightings WHERE workspace_id = ?1 AND ",
                at_or_beneath!()
            ),
            (workspace, from, to),
        )?;
        Ok(())
    }

    /// For a caller that knows that the files at or beneath `path` are gone.
    pub fn forget_sightings(&self, workspace: WorkspaceId, path: &str, viewer: &str) -> Result<()> {
        self.execute(
            concat!("DELETE FROM sightings WHERE workspace_id = ?1 AND viewer = ?3 AND ", at_or_beneath!()),
            (workspace, path, viewer),
        )?;
        Ok(())
    }
}
