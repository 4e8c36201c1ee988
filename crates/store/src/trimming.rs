//! Over the budget, finds the versions that take the most room and drops those, so that one busy file never costs
//! another its history. What was dropped early is announced.

use std::collections::BTreeMap;

use sidebench_error::Result;

use crate::attention::PATHS_LISTED;
use crate::retention::{ROW_BYTES, current_versions, versions_in_use};
use crate::{AttentionCause, AttentionKind, ChangeId, Db, JournalUpdated, Store, Version, WorkspaceId};

/// A binary version counts as bulk from this size on.
const LARGE_BINARY_BYTES: i64 = 64 << 10;

/// The changes that can be trimmed, each with the room that it and the version before it take.
macro_rules! weighed_changes {
    () => {
        concat!(
            "WITH weighed AS MATERIALIZED (
                SELECT id, workspace_id, path, omitted, 2 * ?1 + octet_length(patch) + coalesce((
                    SELECT length(zstd) + new_chunk_bytes FROM blobs
                    WHERE version = before_version AND version NOT IN (",
            current_versions!(),
            ")), 0) AS bytes
                FROM changes WHERE (omitted ISNULL OR omitted = 'binary') AND from_path ISNULL) "
        )
    };
}

/// A change that can be trimmed.
pub(crate) struct Weighed {
    pub(crate) id: ChangeId,
    pub(crate) workspace: WorkspaceId,
    pub(crate) path: String,
    pub(crate) bytes: u64,
}

/// What has been dropped before its time, by workspace.
#[derive(Default)]
pub(crate) struct Trimmed(BTreeMap<WorkspaceId, Dropped>);

#[derive(Default)]
struct Dropped {
    versions: usize,
    kept_files: usize,
    oldest_events: usize,
    bytes_by_path: BTreeMap<String, u64>,
    /// What took the room, when that was no one file.
    largest_part: Option<&'static str>,
}

impl Db<'_> {
    /// Enough large binary versions to free `wanted` bytes: the oldest of the paths that take the most room.
    pub(crate) fn large_binary_versions(&self, wanted: u64) -> Result<Vec<Weighed>> {
        let sql = concat!(
            weighed_changes!(),
            "SELECT id, workspace_id, path, bytes FROM weighed WHERE omitted = 'binary' AND bytes >= ?2
             ORDER BY sum(bytes) OVER (PARTITION BY workspace_id, path ORDER BY id DESC) DESC"
        );
        Ok(first_to_free(self.all(sql, (ROW_BYTES, LARGE_BINARY_BYTES), weighed)?, wanted))
    }

    /// The older middle versions of the path that takes the most room, unless that is under `least` bytes: half of
    /// them, or more if more bytes are `wanted`.
    pub(crate) fn middle_versions(&self, least: u64, wanted: u64) -> Result<Vec<Weighed>> {
        // The first change of a path has the version that its history starts from, and the last has today's.
        let sql = concat!(
            weighed_changes!(),
            ", middle AS MATERIALIZED (SELECT * FROM weighed JOIN (
                    SELECT workspace_id, path, min(id) AS first, max(id) AS last FROM changes GROUP BY workspace_id, path
                ) USING (workspace_id, path) WHERE id > first AND id < last)
             SELECT id, workspace_id, path, bytes FROM middle WHERE (workspace_id, path) = (
                SELECT workspace_id, path FROM middle GROUP BY workspace_id, path HAVING sum(bytes) >= ?2
                ORDER BY sum(bytes) DESC LIMIT 1)
             ORDER BY id"
        );
        let changes = self.all(sql, (ROW_BYTES, least.cast_signed()), weighed)?;
        let half = changes.iter().map(|change| change.bytes).sum::<u64>() / 2;
        Ok(first_to_free(changes, half.max(wanted)))
    }

    /// Drops the patches of these changes, and the content that no other change needs.
    pub(crate) fn trim(&self, changes: &[Weighed]) -> Result<()> {
        for change in changes {
            let sql = "UPDATE changes SET patch = '', truncated = false, omitted = 'trimmed' WHERE id = ?1";
            self.execute(sql, [change.id])?;
        }
        let sql = concat!(
            "SELECT before_version FROM changes WHERE omitted = 'trimmed' AND before_version NOTNULL
             UNION SELECT after_version FROM changes WHERE omitted = 'trimmed' AND after_version NOTNULL
             EXCEPT SELECT * FROM (",
            current_versions!(),
            " UNION ALL ",
            versions_in_use!(),
            ")"
        );
        self.delete_blobs(&self.all(sql, [], |row| row.get::<_, Version>(0))?)?;
        self.refresh_destructions(&Vec::from_iter(changes.iter().map(|change| change.id)))?;

        // Of one author's trimmed writes in a row, the last stays, so that an undo still says what it cannot do.
        let superseded: Vec<ChangeId> = self.all(
            "SELECT id FROM changes AS own WHERE omitted = 'trimmed' AND kind = 'modified' AND head_move_id ISNULL
                AND id NOT IN (SELECT change_id FROM losses UNION ALL SELECT change_id FROM attention WHERE change_id NOTNULL)
                AND (SELECT omitted IS 'trimmed' AND author_name = own.author_name AND invocation_id IS own.invocation_id
                        AND undo_id IS own.undo_id
                     FROM changes WHERE workspace_id = own.workspace_id AND path = own.path AND id > own.id ORDER BY id LIMIT 1)",
            [],
            |row| row.get(0),
        )?;
        for id in superseded {
            self.execute("DELETE FROM changes WHERE id = ?1", [id])?;
            self.execute("DELETE FROM events WHERE change_id = ?1", [id])?;
        }
        Ok(())
    }
}

fn weighed(row: &rusqlite::Row) -> rusqlite::Result<Weighed> {
    let bytes = row.get::<_, i64>(3)?.cast_unsigned();
    Ok(Weighed { id: row.get(0)?, workspace: row.get(1)?, path: row.get(2)?, bytes })
}

fn first_to_free(changes: Vec<Weighed>, wanted: u64) -> Vec<Weighed> {
    let mut chosen = Vec::new();
    let mut freed = 0;
    for change in changes {
        freed += change.bytes;
        chosen.push(change);
        if freed >= wanted {
            break;
        }
    }
    chosen
}

impl Trimmed {
    pub(crate) fn add_version(&mut self, change: &Weighed) {
        let dropped = self.0.entry(change.workspace).or_default();
        dropped.versions += 1;
        *dropped.bytes_by_path.entry(change.path.clone()).or_default() += change.bytes;
    }

    pub(crate) fn add_kept_file(&mut self, workspace: WorkspaceId, path: &str, bytes: u64) {
        let dropped = self.0.entry(workspace).or_default();
        dropped.kept_files += 1;
        *dropped.bytes_by_path.entry(path.into()).or_default() += bytes;
    }

    pub(crate) fn add_oldest(&mut self, workspace: WorkspaceId, events: usize, largest_part: &'static str) {
        let dropped = self.0.entry(workspace).or_default();
        dropped.oldest_events += events;
        dropped.largest_part = Some(largest_part);
    }

    /// Raises each workspace's one item, or rewords it.
    pub(crate) fn announce(&self, store: &Store) -> Result<()> {
        for (workspace, dropped) in self.0.iter().map(|(workspace, dropped)| (*workspace, dropped)) {
            let mut paths = Vec::from_iter(&dropped.bytes_by_path);
            paths.sort_by_key(|(_, bytes)| std::cmp::Reverse(**bytes));
            let title = dropped.title(paths.first().copied());
            let cause = AttentionCause {
                paths: paths.into_iter().take(PATHS_LISTED).map(|(path, _)| path.clone()).collect(),
                ..AttentionCause::new(AttentionKind::HistoryTrimmed, title, None)
            };
            let id = &Version::of(format!("trimmed {workspace}").as_bytes()).to_string()[..16];
            store.write(|db| {
                db.raise_with_id(workspace, id, &cause)?;
                db.reopen_if_resolved(id)?;
                let root = db.value("SELECT root FROM workspaces WHERE id = ?1", [workspace])?;
                db.emit(Some(workspace), None, &JournalUpdated { root, paths: None, run_id: None })
            })?;
        }
        Ok(())
    }
}

impl Dropped {
    fn title(&self, heaviest: Option<(&String, &u64)>) -> String {
        let mut parts = Vec::new();
        let counts = [
            (self.versions, "earlier version", "earlier versions"),
            (self.kept_files, "kept file", "kept files"),
            (self.oldest_events, "of the oldest changes and messages", "of the oldest changes and messages"),
        ];
        for (count, one, several) in counts.into_iter().filter(|(count, ..)| *count > 0) {
            parts.push(format!("{count} {}", if count == 1 { one } else { several }));
        }
        let limit =
            if self.kept_files > 0 { "kept_max_bytes and the disk's room" } else { "journal_max_bytes" };
        let largest = match (self.largest_part, heaviest) {
            (None, Some((path, bytes))) => format!("{path} ({})", sidebench_types::size_in_words(*bytes)),
            (part, _) => part.unwrap_or_default().into(),
        };
        format!("Dropped {} to stay within {limit}. The most room went to {largest}", parts.join(" and "))
    }
}
