//! Dropping the oldest history, by age and by size.

use std::time::Duration;

use sidebench_error::Result;

use crate::{ChangeId, Db, Store, Time};

const DAY: Duration = Duration::from_hours(24);
/// About what a row and its index entries take, beside its one large column.
const ROW_BYTES: i64 = 160;

/// The content that is needed, beside that of the files as they are now.
macro_rules! versions_in_use {
    () => {
        "SELECT version FROM views UNION ALL SELECT result FROM views WHERE result IS NOT NULL
         UNION ALL SELECT before FROM pending_writes UNION ALL SELECT after FROM pending_writes
         UNION ALL SELECT base_version FROM losses WHERE base_version IS NOT NULL
         UNION ALL SELECT unhex(atom) FROM changes, json_tree(git_steps) WHERE head_move_id IS NOT NULL
            AND omitted IS NOT 'forgotten' AND key = 'version'
         UNION ALL SELECT after_version FROM undo_steps WHERE after_version IS NOT NULL
         UNION ALL SELECT before_version FROM changes WHERE before_version IS NOT NULL AND omitted IS NOT 'forgotten'
         UNION ALL SELECT after_version FROM changes WHERE after_version IS NOT NULL AND omitted IS NOT 'forgotten'"
    };
}
pub(crate) use versions_in_use;

impl Store {
    /// Applies `journal_days` and `journal_max_bytes`. The current content of files is neither dropped nor counted.
    ///
    /// `before_dropping` is given the id of the first change that will stay, while the earlier ones can still be read.
    pub fn apply_retention(&self, before_dropping: impl Fn(ChangeId) -> Result<()>) -> Result<()> {
        // A broken config.toml may well ask for more history than the settings in force.
        if self.settings_error().is_some() {
            return Ok(());
        }
        let settings = self.settings();
        let days = u32::try_from(settings.journal_days).unwrap_or(u32::MAX);
        let drop_through = |event: i64, unused_since: Time| {
            let first_kept = self.read(|db| db.first_change_after_event(event))?;
            before_dropping(first_kept)?;
            self.write(|db| db.drop_history(event, first_kept, unused_since))
        };
        let too_old = self.now().minus(DAY.saturating_mul(days));
        let through =
            self.read(|db| db.value("SELECT coalesce(max(id), 0) FROM events WHERE at < ?1", [too_old]))?;
        // A blob's time of use is only kept to the day.
        drop_through(through, too_old.minus(DAY))?;
        while self.read(|db| db.history_bytes())? > settings.journal_max_bytes {
            let Some((through, at)) = self.read(|db| db.oldest_tenth())? else { break };
            drop_through(through, at)?;
        }
        self.write(|db| db.all("PRAGMA incremental_vacuum", [], |_| Ok(())).map(drop))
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

    /// The size of what dropping history can free. The copy of the files as they are now is not history.
    pub fn history_bytes(&self) -> Result<usize> {
        let bytes: i64 = self.value(
            "SELECT (SELECT coalesce(sum(length(zstd) + ?1), 0) FROM blobs WHERE version NOT IN
                        (SELECT version FROM files UNION ALL SELECT version FROM bases WHERE version NOTNULL))
                  + (SELECT coalesce(sum(octet_length(patch) + ?1), 0) FROM changes)
                  + (SELECT coalesce(sum(octet_length(body) + ?1), 0) FROM messages)
                  + (SELECT coalesce(sum(coalesce(octet_length(data), 0) + ?1), 0) FROM events)",
            [ROW_BYTES],
        )?;
        Ok(usize::try_from(bytes).unwrap_or(usize::MAX))
    }

    /// The id and time of the event that ends the oldest tenth of the log.
    fn oldest_tenth(&self) -> Result<Option<(i64, Time)>> {
        self.optional(
            "SELECT id, at FROM events ORDER BY id LIMIT 1 OFFSET (SELECT count(*) / 10 FROM events)",
            [],
            |row| row.try_into(),
        )
    }

    fn first_change_after_event(&self, event: i64) -> Result<ChangeId> {
        let sql = "SELECT change_id FROM events WHERE id > ?1 AND change_id NOTNULL ORDER BY id LIMIT 1";
        Ok(self.optional(sql, [event], |row| row.get(0))?.unwrap_or(self.newest_change_id()?.next()))
    }

    /// Drops events up to an id, their messages, the changes that no open attention item needs, and the content
    /// and prompts that nothing has used since `unused_since`.
    fn drop_history(
        &self,
        through_event: i64,
        first_kept_change: ChangeId,
        unused_since: Time,
    ) -> Result<()> {
        self.execute(
            "WITH open AS (SELECT id, change_id FROM attention WHERE gone_at ISNULL AND state != 'resolved')
             DELETE FROM changes WHERE id < ?1 AND id NOT IN (SELECT change_id FROM open WHERE change_id NOTNULL
                UNION ALL SELECT change_id FROM losses WHERE is_open AND item_id IN (SELECT id FROM open))",
            [first_kept_change],
        )?;
        self.execute("DELETE FROM head_moves WHERE NOT EXISTS (SELECT 1 FROM changes WHERE head_move_id = head_moves.id)", [])?;
        self.execute(
            "DELETE FROM messages WHERE id IN (SELECT message_id FROM events WHERE id <= ?1)",
            [through_event],
        )?;
        self.execute(
            "DELETE FROM attention WHERE gone_at <= ?1 OR change_id NOTNULL AND change_id NOT IN (SELECT id FROM changes)",
            [unused_since],
        )?;
        self.execute("DELETE FROM events WHERE id <= ?1", [through_event])?;
        self.execute(
            "UPDATE invocations SET prompt = NULL, comments = '[]' WHERE ended_at <= ?1 AND (prompt NOTNULL OR comments != '[]')",
            [unused_since],
        )?;
        self.execute(
            "DELETE FROM run_reads WHERE run_id IN (SELECT id FROM runs WHERE ended_at <= ?1)",
            [unused_since],
        )?;
        self.execute("DELETE FROM views WHERE at <= ?1", [unused_since])?;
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
