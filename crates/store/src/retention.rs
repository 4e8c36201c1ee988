//! Dropping history: the oldest, by age and by size, and whatever the user wants forgotten.

use std::path::Path;
use std::time::Duration;

use sidebench_error::Result;

use crate::db::{Json, at_or_beneath};
use crate::worktrees::within;
use crate::{Db, Store, Time, WorkspaceId};

const DAY: Duration = Duration::from_hours(24);

/// The content that is needed, beside that of the files as they are now.
macro_rules! versions_in_use {
    () => {
        "SELECT version FROM sightings UNION ALL SELECT result FROM sightings WHERE result IS NOT NULL
         UNION ALL SELECT before FROM pending_writes UNION ALL SELECT after FROM pending_writes
         UNION ALL SELECT base_version FROM attention WHERE base_version IS NOT NULL AND gone_at IS NULL
         UNION ALL SELECT after_version FROM undo_steps WHERE after_version IS NOT NULL
         UNION ALL SELECT before_version FROM changes WHERE before_version IS NOT NULL AND omitted IS NOT 'forgotten'
         UNION ALL SELECT after_version FROM changes WHERE after_version IS NOT NULL AND omitted IS NOT 'forgotten'"
    };
}

impl Store {
    /// Applies `journal_days` and `journal_max_bytes`. The current content of files is never dropped.
    pub fn apply_retention(&self) -> Result<()> {
        // A broken config.toml may well ask for more history than the settings in force.
        if self.settings_error().is_some() {
            return Ok(());
        }
        let settings = self.settings();
        let days = u32::try_from(settings.journal_days).unwrap_or(u32::MAX);
        self.write(|db| {
            let too_old = db.now.minus(DAY.saturating_mul(days));
            let through = db.value("SELECT coalesce(max(id), 0) FROM events WHERE at < ?1", [too_old])?;
            // A blob's time of use is only kept to the day.
            db.drop_history(through, too_old.minus(DAY))?;
            while db.stored_bytes()? > settings.journal_max_bytes {
                let Some((through, at)) = db.oldest_tenth()? else { break };
                db.drop_history(through, at)?;
            }
            db.all("PRAGMA incremental_vacuum", [], |_| Ok(()))?;
            Ok(())
        })
    }

    /// Erases the content of the files at or beneath `paths`, from the disk and the journals of the workspace's
    /// worktrees too, and counts their changes.
    ///
    /// The changes stay, without patches. Content that another file has, or had, stays for that file.
    pub fn forget(&self, workspace: WorkspaceId, paths: &[String]) -> Result<usize> {
        let forgotten = self.write(|db| {
            let (mut forgotten, mut files, family) = (0, Vec::new(), db.with_worktrees(workspace)?);
            for (workspace, path) in family.iter().flat_map(|each| paths.iter().map(move |path| (*each, path))) {
                forgotten += db.execute(
                    concat!("UPDATE changes SET patch = '', truncated = false, omitted = 'forgotten' WHERE workspace_id = ?1 AND ", at_or_beneath!()),
                    (workspace, path),
                )?;
                db.execute(concat!("DELETE FROM sightings WHERE workspace_id = ?1 AND ", at_or_beneath!()), (workspace, path))?;
                db.forget_quotes(workspace, path)?;
                files.extend(db.known_stamps(workspace, path)?.into_iter().map(|(file, _)| file));
            }
            // Content that was only ever read is not tied to a path, so all that nothing needs goes.
            db.execute(
                concat!(
                    "DELETE FROM blobs WHERE version NOT IN (SELECT version FROM (SELECT workspace_id, path, version FROM files
                        UNION ALL SELECT workspace_id, path, version FROM bases WHERE version IS NOT NULL) AS kept
                     WHERE NOT (", within!("kept.workspace_id", "?1"), " AND path IN (SELECT value FROM json_each(?2))) UNION ALL ",
                    versions_in_use!(),
                    ")"
                ),
                (workspace, Json(files)),
            )?;
            Ok(forgotten)
        })?;
        self.empty_write_ahead_log().map(|()| forgotten)
    }
}

impl Db<'_> {
    pub fn stored_bytes(&self) -> Result<usize> {
        let bytes: i64 = self.value(
            "SELECT (page_count - freelist_count) * page_size
             FROM pragma_page_count, pragma_freelist_count, pragma_page_size",
            [],
        )?;
        Ok(usize::try_from(bytes).unwrap_or(usize::MAX))
    }

    /// Erases the attention items and the parts of transcripts that quote the files at or beneath `path`.
    fn forget_quotes(&self, workspace: WorkspaceId, path: &str) -> Result<()> {
        self.withdraw(workspace, |cause| {
            cause.path.as_ref().is_some_and(|own| Path::new(own).starts_with(path))
        })?;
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

    /// The id and time of the event that ends the oldest tenth of the log.
    fn oldest_tenth(&self) -> Result<Option<(i64, Time)>> {
        self.optional(
            "SELECT id, at FROM events ORDER BY id LIMIT 1 OFFSET (SELECT count(*) / 10 FROM events)",
            [],
            |row| row.try_into(),
        )
    }

    /// Drops events up to an id, their messages, the changes that no open attention item needs, and the content
    /// that nothing has used since `unused_since`.
    fn drop_history(&self, through_event: i64, unused_since: Time) -> Result<()> {
        self.execute(
            "DELETE FROM changes
             WHERE id < coalesce((SELECT change_id FROM events WHERE id > ?1 AND change_id NOTNULL ORDER BY id LIMIT 1), id + 1)
               AND id NOT IN (SELECT change_id FROM attention WHERE change_id NOTNULL AND gone_at ISNULL AND state != 'resolved')",
            [through_event],
        )?;
        self.execute(
            "DELETE FROM messages WHERE id IN (SELECT message_id FROM events WHERE id <= ?1)",
            [through_event],
        )?;
        self.execute(
            "DELETE FROM attention WHERE gone_at <= ?1 OR change_id NOTNULL AND change_id NOT IN (SELECT id FROM changes)",
            [unused_since],
        )?;
        self.execute("DELETE FROM events WHERE id <= ?1", [through_event])?;
        self.execute("DELETE FROM sightings WHERE at <= ?1", [unused_since])?;
        self.execute(
            concat!(
                "DELETE FROM blobs WHERE used_at <= ?1 AND version NOT IN (SELECT version FROM files
                UNION ALL SELECT version FROM bases WHERE version IS NOT NULL UNION ALL ",
                versions_in_use!(),
                ")"
            ),
            [unused_since],
        )?;
        Ok(())
    }
}
