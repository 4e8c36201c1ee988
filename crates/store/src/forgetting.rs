//! Erasing the content that the user wants forgotten.

use std::path::Path;

use sidebench_error::Result;

use crate::db::{Json, at_or_beneath};
use crate::retention::versions_in_use;
use crate::worktrees::within;
use crate::{Db, Store, WorkspaceId};

impl Store {
    /// Erases the content of the files at or beneath `paths`, from the disk and the journals of the workspace's
    /// worktrees too, and counts their changes.
    ///
    /// The changes stay, without patches. Content that another file has, or had, stays for that file.
    pub fn forget(&self, workspace: WorkspaceId, paths: &[String]) -> Result<usize> {
        let forgotten = self.write(|db| {
            let mut forgotten = 0;
            let mut files = Vec::new();
            let family = db.with_worktrees(workspace)?;
            for (workspace, path) in family.iter().flat_map(|each| paths.iter().map(move |path| (*each, path))) {
                db.execute("UPDATE workspaces SET revisions = revisions + 1 WHERE id = ?1", [workspace])?;
                forgotten += db.execute(
                    concat!(
                        "UPDATE changes SET patch = '', truncated = false, omitted = 'forgotten', revision = ?3
                         WHERE workspace_id = ?1 AND ",
                        at_or_beneath!()
                    ),
                    (workspace, path, db.revision(workspace)?),
                )?;
                db.drop_weaves_beneath(workspace, path)?;
                db.drop_losses_beneath(workspace, path)?;
                db.execute(concat!("DELETE FROM views WHERE workspace_id = ?1 AND ", at_or_beneath!()), (workspace, path))?;
                db.forget_quotes(workspace, path)?;
                files.extend(db.known_stamps(workspace, path)?.into_iter().map(|(file, _)| file));
            }
            // Content that was only ever read is not tied to a path, so all that nothing needs goes.
            let unneeded = db.all(
                concat!(
                    "SELECT version FROM blobs WHERE version NOT IN (SELECT version FROM (SELECT workspace_id, path, version FROM files
                        UNION ALL SELECT workspace_id, path, version FROM bases WHERE version IS NOT NULL) AS kept
                     WHERE NOT (", within!("kept.workspace_id", "?1"), " AND path IN (SELECT value FROM json_each(?2))) UNION ALL ",
                    versions_in_use!(),
                    ")"
                ),
                (workspace, Json(files)),
                |row| row.get(0),
            )?;
            db.delete_blobs(&unneeded)?;
            Ok(forgotten)
        })?;
        self.drop_cached_weaves();
        self.give_back_free_pages()?;
        self.empty_write_ahead_log().map(|()| forgotten)
    }
}

impl Db<'_> {
    /// Erases the attention items and the parts of transcripts that quote the files at or beneath `path`.
    fn forget_quotes(&self, workspace: WorkspaceId, path: &str) -> Result<()> {
        self.withdraw(workspace, |cause| {
            cause.path.as_ref().is_some_and(|own| Path::new(own).starts_with(path))
        })?;
        self.execute(
            concat!(
                "DELETE FROM attachments
                 WHERE run_id IN (SELECT id FROM runs WHERE workspace_id = ?1 UNION SELECT run_id FROM worktrees WHERE workspace_id = ?1) AND ",
                at_or_beneath!()
            ),
            (workspace, path),
        )?;
        self.execute(
            concat!(
                "UPDATE messages SET body = json_replace(body, '$.diffs', json('[]'), '$.input', NULL, '$.output', NULL,
                    '$.patch', '', '$.conflicts', json('[]'))
                 WHERE run_id IN (SELECT id FROM runs WHERE workspace_id = ?1 UNION SELECT run_id FROM worktrees WHERE workspace_id = ?1) AND (?2 = '' OR EXISTS (
                    SELECT 1 FROM (SELECT value AS path FROM json_each(body, '$.paths') UNION ALL SELECT body ->> 'path') WHERE ",
                at_or_beneath!(),
                "))"
            ),
            (workspace, path),
        )
        .map(drop)
    }
}
