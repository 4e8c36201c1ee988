//! Drops history by age, and keeps the rest within its budget.

use std::time::Duration;

use sidebench_error::Result;

use crate::trimming::Trimmed;
use crate::{ChangeId, Db, Store, Time, Version, WorkspaceId};

const DAY: Duration = Duration::from_hours(24);
/// About what a row and its index entries take, beside its one large column.
pub(crate) const ROW_BYTES: i64 = 160;
/// A path is busy if its versions take one part in this many of the budget.
const BUSY_SHARE: u64 = 20;

/// The content of the files as they are now, which is not history.
macro_rules! current_versions {
    () => {
        "SELECT version FROM files UNION ALL SELECT version FROM bases WHERE version NOTNULL"
    };
}
pub(crate) use current_versions;

/// The content that is needed, beside that of the files as they are now.
macro_rules! versions_in_use {
    () => {
        "SELECT version FROM views UNION ALL SELECT result FROM views WHERE result IS NOT NULL
         UNION ALL SELECT before FROM pending_writes UNION ALL SELECT after FROM pending_writes
         UNION ALL SELECT base_version FROM losses WHERE base_version IS NOT NULL
         UNION ALL SELECT unhex(atom) FROM changes, json_tree(git_steps) WHERE head_move_id IS NOT NULL
            AND coalesce(omitted, '') NOT IN ('forgotten', 'trimmed') AND key = 'version'
         UNION ALL SELECT after_version FROM undo_steps WHERE after_version IS NOT NULL
         UNION ALL SELECT before_version FROM changes
            WHERE before_version IS NOT NULL AND coalesce(omitted, '') NOT IN ('forgotten', 'trimmed')
         UNION ALL SELECT after_version FROM changes
            WHERE after_version IS NOT NULL AND coalesce(omitted, '') NOT IN ('forgotten', 'trimmed')"
    };
}
pub(crate) use versions_in_use;

/// Changes that are about to lose their content, and can still be read.
#[derive(Debug, Clone, Copy)]
pub struct Dropping<'a> {
    /// It is those with a lower id.
    pub first_kept: ChangeId,
    /// It is only those of this file.
    pub only: Option<(WorkspaceId, &'a str)>,
}

/// Called before changes lose their content, so that their lines can keep their authors.
pub type BeforeDropping<'a> = &'a dyn Fn(Dropping) -> Result<()>;

impl Store {
    /// Applies `journal_days` and `kept_days`, and then [`Self::keep_within_budget`].
    pub fn apply_retention(&self, before_dropping: BeforeDropping) -> Result<()> {
        // A broken config.toml may well ask for more history than the settings in force.
        if self.settings_error().is_some() {
            return Ok(());
        }
        let one_at_a_time = self.retention_lock.lock();
        self.expire_kept_files()?;
        let days = u32::try_from(self.settings().journal_days).unwrap_or(u32::MAX);
        let too_old = self.now().minus(DAY.saturating_mul(days));
        let through =
            self.read(|db| db.value("SELECT coalesce(max(id), 0) FROM events WHERE at < ?1", [too_old]))?;
        // A blob's time of use is only kept to the day.
        self.drop_through(through, too_old.minus(DAY), before_dropping)?;
        drop(one_at_a_time);
        self.keep_within_budget(before_dropping)?;
        self.give_back_free_pages()
    }

    /// Applies `journal_max_bytes` and `kept_max_bytes`. While the database is smaller than the budget, that is quick.
    pub fn keep_within_budget(&self, before_dropping: BeforeDropping) -> Result<()> {
        self.limit_kept_files()?;
        let _one_at_a_time = self.retention_lock.lock();
        let budget = self.settings().journal_max_bytes as u64;
        let is_over = |db: &Db| Ok(db.stored_bytes()? as u64 > budget && db.history_bytes()? > budget);
        if self.settings_error().is_some() || !self.read(is_over)? {
            return Ok(());
        }
        let mut trimmed = Trimmed::default();
        let mut is_announced = false;
        while self.trim_once(budget, before_dropping, &mut trimmed)? {
            // An announcement is history too, so there is one as trimming begins and one as it ends.
            if !std::mem::replace(&mut is_announced, true) {
                trimmed.announce(self)?;
            }
        }
        trimmed.announce(self)?;
        self.give_back_free_pages()
    }

    /// Says whether it dropped anything. It goes a twentieth below the budget, so that the next change does not start it
    /// again.
    fn trim_once(&self, budget: u64, before_dropping: BeforeDropping, trimmed: &mut Trimmed) -> Result<bool> {
        let excess = self.read(|db| db.history_bytes())?.saturating_sub(budget - budget / BUSY_SHARE);
        if excess == 0 {
            return Ok(false);
        }
        let mut bulk = self.read(|db| db.large_binary_versions(excess))?;
        if bulk.is_empty() {
            bulk = self.read(|db| db.middle_versions(budget / BUSY_SHARE, excess))?;
            if let Some(last) = bulk.last() {
                let only = Some((last.workspace, last.path.as_str()));
                before_dropping(Dropping { first_kept: last.id.next(), only })?;
            }
        }
        if !bulk.is_empty() {
            self.write(|db| db.trim(&bulk))?;
            for change in &bulk {
                trimmed.add_version(change);
            }
            return Ok(true);
        }
        // Content that was only ever read goes before any change does.
        if !self.read(|db| db.unused_blobs(Time::MAX))?.is_empty() {
            return self.write(|db| db.delete_blobs(&db.unused_blobs(Time::MAX)?)).map(|()| true);
        }
        let Some((through, at)) = self.read(|db| db.oldest_tenth())? else { return Ok(false) };
        let parts = self.read(|db| db.history_parts())?;
        let (largest_part, _) = parts.into_iter().max_by_key(|(_, bytes)| *bytes).unwrap_or_default();
        for (workspace, count) in self.read(|db| db.changes_and_messages_through(through))? {
            trimmed.add_oldest(workspace, count as usize, largest_part);
        }
        self.drop_through(through, at, before_dropping).map(|()| true)
    }

    fn drop_through(&self, event: i64, unused_since: Time, before_dropping: BeforeDropping) -> Result<()> {
        let first_kept = self.read(|db| db.first_change_after_event(event))?;
        before_dropping(Dropping { first_kept, only: None })?;
        self.write(|db| db.drop_history(event, first_kept, unused_since))
    }

    pub(crate) fn give_back_free_pages(&self) -> Result<()> {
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
    pub fn history_bytes(&self) -> Result<u64> {
        Ok(self.history_parts()?.iter().map(|(_, bytes)| bytes).sum::<i64>().cast_unsigned())
    }

    /// Each part of the history, in words, with its size.
    fn history_parts(&self) -> Result<[(&'static str, i64); 3]> {
        let (versions, changes, messages): (i64, i64, i64) = self
            .optional(
                concat!(
                    "SELECT (SELECT coalesce(sum(length(zstd) + coalesce(length(chunk_ids), 0) + ?1), 0) FROM blobs
                                WHERE version NOT IN (", current_versions!(), "))
                          + (SELECT coalesce(sum(history_bytes), 0) FROM weaves),
                            (SELECT coalesce(sum(octet_length(patch) + ?1), 0) FROM changes)
                          + (SELECT coalesce(sum(coalesce(octet_length(data), 0) + ?1), 0) FROM events),
                            (SELECT coalesce(sum(octet_length(body) + ?1), 0) FROM messages)
                          + (SELECT coalesce(sum(length(bytes) + ?1), 0) FROM attachments)"
                ),
                [ROW_BYTES],
                |row| row.try_into(),
            )?
            .unwrap_or_default();
        let current = concat!(
            "SELECT chunk_ids FROM blobs WHERE chunk_ids NOTNULL AND version IN (",
            current_versions!(),
            ")"
        );
        let chunks: i64 = self.chunks_outside(current)?.iter().map(|(_, bytes)| bytes).sum();
        Ok([
            ("the versions of many files", versions + chunks),
            ("the log of changes", changes),
            ("transcripts", messages),
        ])
    }

    /// The newest change that was dropped for its age, and when it was recorded. No earlier moment is known whole.
    pub fn last_dropped(&self, workspace: WorkspaceId) -> Result<Option<(ChangeId, Time)>> {
        let sql =
            "SELECT dropped_through, dropped_until FROM workspaces WHERE id = ?1 AND dropped_through NOTNULL";
        self.optional(sql, [workspace], |row| row.try_into())
    }

    /// When the oldest of a workspace's events happened.
    pub fn history_start(&self, workspace: WorkspaceId) -> Result<Option<Time>> {
        self.optional(
            "SELECT at FROM events WHERE workspace_id = ?1 ORDER BY id LIMIT 1",
            [workspace],
            |row| row.get(0),
        )
    }

    /// The id and time of the event that ends the oldest tenth of the log.
    fn oldest_tenth(&self) -> Result<Option<(i64, Time)>> {
        self.optional(
            "SELECT id, at FROM events ORDER BY id LIMIT 1 OFFSET (SELECT count(*) / 10 FROM events)",
            [],
            |row| row.try_into(),
        )
    }

    fn changes_and_messages_through(&self, event: i64) -> Result<Vec<(WorkspaceId, i64)>> {
        self.all(
            "SELECT workspace_id, count(*) FROM events
             WHERE id <= ?1 AND workspace_id NOTNULL AND coalesce(change_id, message_id) NOTNULL GROUP BY workspace_id",
            [event],
            |row| row.try_into(),
        )
    }

    fn first_change_after_event(&self, event: i64) -> Result<ChangeId> {
        let sql = "SELECT change_id FROM events WHERE id > ?1 AND change_id NOTNULL ORDER BY id LIMIT 1";
        Ok(self.optional(sql, [event], |row| row.get(0))?.unwrap_or(self.newest_change_id()?.next()))
    }

    fn unused_blobs(&self, unused_since: Time) -> Result<Vec<Version>> {
        self.all(
            concat!(
                "SELECT version FROM blobs WHERE used_at <= ?1 AND version NOT IN (",
                current_versions!(),
                " UNION ALL ",
                versions_in_use!(),
                ")"
            ),
            [unused_since],
            |row| row.get(0),
        )
    }

    /// Drops events up to an id, their messages, the changes that no open attention item or kept file needs, and the
    /// content and prompts that nothing has used since `unused_since`.
    fn drop_history(
        &self,
        through_event: i64,
        first_kept_change: ChangeId,
        unused_since: Time,
    ) -> Result<()> {
        self.execute(
            "UPDATE workspaces SET dropped_through = newest, dropped_until = at
             FROM (SELECT workspace_id, max(id) AS newest, at FROM changes WHERE id < ?1 GROUP BY +workspace_id)
             WHERE id = workspace_id AND newest > coalesce(dropped_through, 0)",
            [first_kept_change],
        )?;
        self.execute(
            "WITH open AS (SELECT id, change_id FROM attention WHERE gone_at ISNULL AND state != 'resolved')
             DELETE FROM changes WHERE id < ?1 AND kept_name ISNULL
                AND id NOT IN (SELECT change_id FROM open WHERE change_id NOTNULL
                    UNION ALL SELECT change_id FROM losses WHERE is_open AND item_id IN (SELECT id FROM open)
                    UNION ALL SELECT change_id FROM destructions WHERE is_open AND item_id IN (SELECT id FROM open))",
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
            "UPDATE invocations SET prompt = NULL, comments = '[]', attachments = '[]'
             WHERE ended_at <= ?1 AND (prompt NOTNULL OR comments != '[]')",
            [unused_since],
        )?;
        self.execute(
            "DELETE FROM attachments WHERE at <= ?1 AND run_id IN (SELECT id FROM runs WHERE ended_at NOTNULL)",
            [unused_since],
        )?;
        self.execute(
            "DELETE FROM abilities WHERE run_id IN (SELECT id FROM runs WHERE ended_at <= ?1)
                AND rowid NOT IN (SELECT max(rowid) FROM abilities GROUP BY workspace_id, agent)",
            [unused_since],
        )?;
        self.execute(
            "DELETE FROM run_reads WHERE run_id IN (SELECT id FROM runs WHERE ended_at <= ?1)",
            [unused_since],
        )?;
        self.execute("DELETE FROM views WHERE at <= ?1", [unused_since])?;
        self.delete_blobs(&self.unused_blobs(unused_since)?)
    }
}
