//! Loads and stores each file's weave. One is stored when that spares enough work, or when it alone knows some lines'
//! authors.

use sidebench_error::{Error, Result};

use crate::blobs::{Packed, unpack};
use crate::db::at_or_beneath;
use crate::weave_cache::{CACHE_BYTES, WeaveCache, Woven};
use crate::{ChangeId, Db, FileName, Store, WorkspaceId};

impl Store {
    /// Takes a file's weave out of memory, or else reads it. Whoever asks meanwhile gets the stored one.
    pub fn take_weave(&self, workspace: WorkspaceId, names: &[FileName]) -> Result<Option<Woven>> {
        for name in names {
            let key = (workspace, name.path.clone());
            let mut cache = self.weaves.lock();
            if cache.entries.get(&key).is_some_and(|(woven, _)| name.ids.contains(&woven.through)) {
                return Ok(cache.remove(&key));
            }
            drop(cache);
            let stored = self.read(|db| {
                db.optional(
                    "SELECT zstd, checksum FROM weaves WHERE workspace_id = ?1 AND path = ?2 AND through >= ?3 AND through < ?4
                     ORDER BY through DESC LIMIT 1",
                    (workspace, &name.path, name.ids.start, name.ids.end),
                    |row| Ok((row.get::<_, Vec<u8>>(0)?, row.get(1)?)),
                )
            })?;
            // A damaged weave counts as missing, and is woven anew from the changes that are kept.
            if let Some(bytes) = stored.and_then(|(zstd, checksum)| unpack(&zstd, checksum)) {
                return Ok(postcard::from_bytes(&bytes).ok());
            }
        }
        Ok(None)
    }

    /// Keeps a weave in memory, unless content has been forgotten since it was brought up to date.
    pub fn keep_weave(&self, workspace: WorkspaceId, path: &str, woven: Woven) -> Result<()> {
        let mut cache = self.weaves.lock();
        if self.read(|db| db.was_forgotten_since(workspace, path, woven.revision))? {
            return Ok(());
        }
        let key = (workspace, path.to_owned());
        cache.remove(&key);
        while cache.bytes + woven.bytes() > CACHE_BYTES
            && let Some(oldest) = cache.turns.values().next().cloned()
        {
            cache.remove(&oldest);
        }
        let turn = cache.turns.last_key_value().map_or(0, |(newest, _)| newest + 1);
        cache.bytes += woven.bytes();
        cache.turns.insert(turn, key.clone());
        cache.entries.insert(key, (woven, turn));
        Ok(())
    }

    /// Stores a weave in place of the file's earlier ones, unless content has been forgotten since it was brought up to
    /// date.
    pub fn save_weave(&self, workspace: WorkspaceId, names: &[FileName], woven: &mut Woven) -> Result<()> {
        let bytes = postcard::to_stdvec(woven).map_err(Error::internal)?;
        let Packed { checksum, zstd } = Packed::new(&bytes)?;
        let history_bytes =
            (zstd.len() as u128 * woven.weave.hidden_bytes() as u128 / bytes.len() as u128) as i64;
        self.write(|db| {
            if db.was_forgotten_since(workspace, &names[0].path, woven.revision)? {
                return Ok(());
            }
            db.drop_weave(workspace, names)?;
            db.execute(
                "REPLACE INTO weaves (workspace_id, path, through, checksum, zstd, history_bytes) VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
                (workspace, &names[0].path, woven.through, checksum, &zstd, history_bytes),
            )
            .map(drop)
        })?;
        woven.unsaved = 0;
        Ok(())
    }

    pub(crate) fn drop_cached_weaves(&self) {
        *self.weaves.lock() = WeaveCache::default();
    }
}

impl Db<'_> {
    pub fn revision(&self, workspace: WorkspaceId) -> Result<i64> {
        self.value("SELECT revisions FROM workspaces WHERE id = ?1", [workspace])
    }

    /// The oldest change of a workspace that was corrected after this revision.
    pub fn first_change_revised_since(
        &self,
        workspace: WorkspaceId,
        revision: i64,
    ) -> Result<Option<ChangeId>> {
        if self.revision(workspace)? == revision {
            return Ok(None);
        }
        let sql = "SELECT min(id) FROM changes INDEXED BY revised_changes WHERE workspace_id = ?1 AND revision > ?2";
        self.value(sql, (workspace, revision))
    }

    /// The oldest of a file's changes from the id `first` on that was corrected after this revision.
    pub fn first_revised(
        &self,
        workspace: WorkspaceId,
        names: &[FileName],
        first: ChangeId,
        revision: i64,
    ) -> Result<Option<ChangeId>> {
        let mut oldest = None;
        for FileName { path, ids } in names {
            let found: Option<ChangeId> = self.value(
                "SELECT min(id) FROM changes INDEXED BY revised_changes
                 WHERE workspace_id = ?1 AND path = ?2 AND revision > ?3 AND +id >= ?4 AND +id < ?5",
                (workspace, path, revision, ids.start.max(first), ids.end),
            )?;
            oldest = found.or(oldest);
        }
        Ok(oldest)
    }

    /// Whether at least `count` changes under this name are in no stored weave.
    pub fn has_unwoven_changes(&self, workspace: WorkspaceId, path: &str, count: usize) -> Result<bool> {
        self.value(
            "SELECT EXISTS (SELECT 1 FROM changes WHERE workspace_id = ?1 AND path = ?2
                AND id > (SELECT coalesce(max(through), 0) FROM weaves WHERE workspace_id = ?1 AND path = ?2) LIMIT 1 OFFSET ?3)",
            (workspace, path, count as u32 - 1),
        )
    }

    pub fn drop_weave(&self, workspace: WorkspaceId, names: &[FileName]) -> Result<()> {
        for FileName { path, ids } in names {
            let sql =
                "DELETE FROM weaves WHERE workspace_id = ?1 AND path = ?2 AND through >= ?3 AND through < ?4";
            self.execute(sql, (workspace, path, ids.start, ids.end))?;
        }
        Ok(())
    }

    pub(crate) fn drop_weaves_beneath(&self, workspace: WorkspaceId, path: &str) -> Result<()> {
        self.execute(
            concat!("DELETE FROM weaves WHERE workspace_id = ?1 AND ", at_or_beneath!()),
            (workspace, path),
        )
        .map(drop)
    }

    fn was_forgotten_since(&self, workspace: WorkspaceId, path: &str, revision: i64) -> Result<bool> {
        self.value(
            "SELECT EXISTS (SELECT 1 FROM changes INDEXED BY revised_changes
                WHERE workspace_id = ?1 AND path = ?2 AND revision > ?3 AND omitted = 'forgotten')",
            (workspace, path, revision),
        )
    }
}
