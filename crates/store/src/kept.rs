//! Kept files: the earlier bytes of secret, large and ignored files. Each is a file in the home, and never a row.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::Row;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{IoContext, Result};

use crate::db::{Named, at_or_beneath};
use crate::trimming::Trimmed;
use crate::{ChangeId, Db, Store, Time, WorkspaceId, random_hex};

const FOLDER: &str = "kept";
/// Freeing a smaller file would do nothing for a disk that something else has filled.
const WORTH_FREEING: u64 = 1 << 20;

/// What became of the bytes that a change replaced or deleted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Kept {
    pub size: u64,
    pub state: KeptState,
    /// Set while the state is `kept`.
    #[serde(skip)]
    pub name: Option<String>,
}

/// Only `kept` can be brought back. `over_budget`: past `kept_max_bytes`. `disk_full`: it would have taken the disk's
/// last tenth. `appended`: the file was only added to. `overwritten`: an untraced command wrote into a file that was too
/// large to copy beforehand. `missed`: the daemon was away. `unreadable`: it could not be read. `repeated`: the same
/// invocation had written those bytes, and what it first replaced is kept. `expired`: past `kept_days`. Later releases
/// may add states.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum KeptState {
    Kept,
    OverBudget,
    DiskFull,
    Appended,
    Overwritten,
    Missed,
    Unreadable,
    Repeated,
    Expired,
    Forgotten,
}

/// A file in the home that a change refers to.
struct KeptFile {
    change_id: ChangeId,
    workspace: WorkspaceId,
    path: String,
    name: String,
    size: u64,
}

impl Kept {
    /// Reads a state at `column`, and a size and a name after it.
    pub(crate) fn from_columns(row: &Row, column: usize) -> rusqlite::Result<Option<Self>> {
        let Named(Some(state)) = row.get(column)? else { return Ok(None) };
        let size = row.get::<_, i64>(column + 1)?.cast_unsigned();
        Ok(Some(Self { state, size, name: row.get(column + 2)? }))
    }
}

impl KeptState {
    /// Words that can follow "It is not kept:".
    pub fn reason(self) -> &'static str {
        match self {
            Self::Kept => "its copy in Sidebench's home is missing or damaged",
            Self::OverBudget => "it did not fit within kept_max_bytes",
            Self::DiskFull => "the disk was too full",
            Self::Appended => "it was only appended to",
            Self::Overwritten => {
                "an untraced command wrote into it, and there was no room to copy it beforehand"
            }
            Self::Missed => "Sidebench was not answering at the time",
            Self::Unreadable => "it could not be read",
            Self::Repeated => "only the version from before the run's first write is",
            Self::Expired => "it was older than kept_days",
            Self::Forgotten => "it was forgotten",
        }
    }
}

macro_rules! select_kept {
    () => {
        "SELECT id, workspace_id, path, kept_name, kept_size FROM changes INDEXED BY kept_changes WHERE kept_name NOTNULL "
    };
}

impl Store {
    pub fn kept_folder(&self, workspace: WorkspaceId) -> PathBuf {
        self.home().join(FOLDER).join(workspace.to_string())
    }

    /// A name starts with the time, so that a file which no change refers to still expires.
    pub fn new_kept_name(&self) -> Result<String> {
        Ok(format!("{}-{}", self.now().0, random_hex::<8>()?))
    }

    /// By how many bytes the home's free space exceeds a tenth of its disk. Negative if it is below that.
    pub fn room_for_kept_files(&self) -> i64 {
        let Ok(disk) = rustix::fs::statvfs(self.home()) else { return i64::MAX };
        // Blocks that are reserved for root count as neither used nor free, as in `df`.
        let usable = disk.f_blocks - disk.f_bfree + disk.f_bavail;
        (disk.f_bavail.cast_signed() - usable.cast_signed() / 10).saturating_mul(disk.f_frsize.cast_signed())
    }

    /// Frees kept files until they are within `kept_max_bytes` and out of the disk's last tenth.
    ///
    /// The largest go first, so that a film never costs a `.env` its copy.
    pub fn limit_kept_files(&self) -> Result<()> {
        let total = self.read(|db| db.kept_bytes(None))?;
        let mut excess = total.saturating_sub(self.settings().kept_max_bytes as u64);
        let mut shortage = self.room_for_kept_files().min(0).unsigned_abs();
        if total == 0 || excess + shortage == 0 || self.settings_error().is_some() {
            return Ok(());
        }
        let sql = concat!(
            select_kept!(),
            "AND kept_name NOT IN (SELECT kept_name FROM undo_steps WHERE kept_name NOTNULL) ORDER BY kept_size DESC, id"
        );
        let mut trimmed = Trimmed::default();
        let mut over_budget = Vec::new();
        let mut in_last_tenth = Vec::new();
        for file in self.read(|db| db.all(sql, [], kept_file))? {
            let freed = match excess {
                0 if shortage == 0 || file.size < WORTH_FREEING => break,
                0 => &mut in_last_tenth,
                _ => &mut over_budget,
            };
            excess = excess.saturating_sub(file.size);
            shortage = shortage.saturating_sub(file.size);
            trimmed.add_kept_file(file.workspace, &file.path, file.size);
            freed.push(file);
        }
        self.free_kept_files(&over_budget, KeptState::OverBudget)?;
        self.free_kept_files(&in_last_tenth, KeptState::DiskFull)?;
        trimmed.announce(self)
    }

    /// Applies `kept_days`.
    pub(crate) fn expire_kept_files(&self) -> Result<()> {
        let days = u32::try_from(self.settings().kept_days).unwrap_or(u32::MAX);
        let too_old = self.now().minus(Duration::from_hours(24).saturating_mul(days));
        let expired = self.read(|db| db.all(concat!(select_kept!(), "AND at < ?1"), [too_old], kept_file))?;
        self.free_kept_files(&expired, KeptState::Expired)?;

        // A crash can leave files that no change refers to, in the folder of a workspace that is not opened again.
        let named = self.read(|db| db.all(select_kept!(), [], kept_file))?;
        let named: std::collections::HashSet<String> = named.into_iter().map(|file| file.name).collect();
        let folders = self.home().join(FOLDER).read_dir().into_iter().flatten().flatten();
        for entry in folders.flat_map(|folder| folder.path().read_dir().into_iter().flatten().flatten()) {
            let name = entry.file_name().to_string_lossy().into_owned();
            let made_at = name.split('-').next().and_then(|time| time.parse().ok()).map(Time);
            if made_at.is_some_and(|time| time < too_old) && !named.contains(&name) {
                remove_kept_file(&entry.path())?;
            }
        }
        Ok(())
    }

    /// Erases the kept files at or beneath `paths`, in the workspace's worktrees too. Gives their number and size.
    pub fn forget_kept_files(&self, workspace: WorkspaceId, paths: &[String]) -> Result<(usize, u64)> {
        let mut count = 0;
        let mut bytes = 0;
        for workspace in self.read(|db| db.with_worktrees(workspace))? {
            for path in paths {
                let sql = concat!(select_kept!(), "AND workspace_id = ?1 AND ", at_or_beneath!());
                let files = self.read(|db| db.all(sql, (workspace, path), kept_file))?;
                self.free_kept_files(&files, KeptState::Forgotten)?;
                count += files.len();
                bytes += files.iter().map(|file| file.size).sum::<u64>();
            }
        }
        Ok((count, bytes))
    }

    /// The files go first, since that makes room for the rows on a full disk.
    fn free_kept_files(&self, files: &[KeptFile], why: KeptState) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        for file in files {
            remove_kept_file(&self.kept_folder(file.workspace).join(&file.name))?;
        }
        self.write(|db| {
            let ids: Vec<ChangeId> = files.iter().map(|file| file.change_id).collect();
            for id in &ids {
                let sql = "UPDATE changes SET kept_name = NULL, kept_state = ?2 WHERE id = ?1";
                db.execute(sql, (id, Named(why)))?;
            }
            db.refresh_destructions(&ids)
        })
    }
}

/// Removes a kept file, or a kept repository. One that is not there is no error.
#[expect(clippy::disallowed_methods, reason = "kept files are in the home")]
pub fn remove_kept_file(path: &Path) -> Result<()> {
    let removed = if path.is_dir() { std::fs::remove_dir_all(path) } else { std::fs::remove_file(path) };
    match removed {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        other => other.about("a kept file"),
    }
}

impl Db<'_> {
    /// The size of one workspace's kept files, or of all.
    pub fn kept_bytes(&self, workspace: Option<WorkspaceId>) -> Result<u64> {
        let sql = "SELECT coalesce(sum(kept_size), 0) FROM changes INDEXED BY kept_changes
                   WHERE kept_name NOTNULL AND (?1 ISNULL OR workspace_id = ?1)";
        self.value(sql, [workspace]).map(i64::cast_unsigned)
    }

    /// Notes that the bytes which a change replaced were not kept, because the daemon was away.
    pub fn mark_as_missed(&self, change_id: ChangeId, size: u64) -> Result<()> {
        let sql = "UPDATE changes SET kept_state = ?2, kept_size = ?3 WHERE id = ?1";
        self.execute(sql, (change_id, crate::db::Named(KeptState::Missed), size.cast_signed())).map(drop)
    }

    pub fn kept_names(&self, workspace: WorkspaceId) -> Result<Vec<String>> {
        self.all(concat!(select_kept!(), "AND workspace_id = ?1"), [workspace], |row| row.get(3))
    }
}

fn kept_file(row: &Row) -> rusqlite::Result<KeptFile> {
    Ok(KeptFile {
        change_id: row.get(0)?,
        workspace: row.get(1)?,
        path: row.get(2)?,
        name: row.get(3)?,
        size: row.get::<_, i64>(4)?.cast_unsigned(),
    })
}
