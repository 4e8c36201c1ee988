//! Opens and migrates the database, and runs transactions on it.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, TransactionBehavior};
use rusqlite_migration::{M, Migrations};
use sidebench_error::{Code, Error, Result};

use crate::db::{database_failure, sql_error};
use crate::settings::LiveSettings;
use crate::weave_cache::WeaveCache;
use crate::{Clock, Db, Settings, SettingsUpdated, Time};

/// Append only: a released migration is never edited.
const MIGRATIONS: &[M] = &[
    M::up(include_str!("../migrations/001_workspace.sql")),
    M::up(include_str!("../migrations/002_companion.sql")),
    M::up(include_str!("../migrations/003_executors.sql")),
    M::up(include_str!("../migrations/004_canvas.sql")),
    M::up(include_str!("../migrations/005_tracing.sql")),
    M::up(include_str!("../migrations/006_vcs_dirs.sql")),
    M::up(include_str!("../migrations/007_folders.sql")),
    M::up(include_str!("../migrations/008_line_identity.sql")),
    M::up(include_str!("../migrations/009_basis.sql")),
    M::up(include_str!("../migrations/010_recovery.sql")),
    M::up(include_str!("../migrations/011_worktrees.sql")),
    M::up(include_str!("../migrations/012_shell_writes.sql")),
    M::up(include_str!("../migrations/013_commands.sql")),
    M::up(include_str!("../migrations/014_conversation.sql")),
];

const DATABASE: &str = "sidebench.db";
/// Each connection has a cache of its own, so few are kept open.
const MOST_IDLE_READERS: usize = 4;

pub struct Store {
    home: PathBuf,
    clock: Clock,
    settings: LiveSettings,
    /// Each read takes one of these, or opens another, so that it waits neither for a write nor for another read.
    idle_readers: Mutex<Vec<Connection>>,
    writer: Mutex<Connection>,
    /// Held while history is dropped, which takes several transactions.
    pub(crate) retention_lock: Mutex<()>,
    pub(crate) weaves: Mutex<WeaveCache>,
    commits: AtomicU64,
    on_commit: OnceLock<Box<dyn Fn() + Send + Sync>>,
}

impl Store {
    /// `home` must exist, and be in its canonical form.
    pub fn open(home: &Path, clock: Clock) -> Result<Self> {
        let writer = open_migrated(&home.join(DATABASE), MIGRATIONS, 4096)?;
        cache_queries(&writer)?;
        Ok(Self {
            home: home.to_owned(),
            clock,
            settings: LiveSettings::new(home.join("config.toml")),
            idle_readers: Mutex::new(vec![open_reader(home)?]),
            writer: Mutex::new(writer),
            retention_lock: Mutex::default(),
            weaves: Mutex::default(),
            commits: AtomicU64::new(0),
            on_commit: OnceLock::new(),
        })
    }

    pub fn home(&self) -> &Path {
        &self.home
    }

    pub fn now(&self) -> Time {
        self.clock.now()
    }

    /// Registers the one listener that wakes the readers of the event log.
    pub fn on_commit(&self, wake: impl Fn() + Send + Sync + 'static) {
        self.on_commit.get_or_init(|| Box::new(wake));
    }

    /// What was read after this count was taken still holds while the count is the same.
    pub fn commit_count(&self) -> u64 {
        self.commits.load(Ordering::SeqCst)
    }

    /// Reads from one consistent snapshot.
    pub fn read<T>(&self, query: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        let idle = self.idle_readers.lock().pop();
        let connection = idle.map_or_else(|| open_reader(&self.home), Ok)?;
        let db = Db { connection: &connection, now: self.now() };
        // rusqlite's transactions parse these two statements each time, which takes longer than most queries.
        db.execute("BEGIN", [])?;
        let result = query(&db);
        let has_ended = db.execute("ROLLBACK", []).is_ok();
        let mut idle = self.idle_readers.lock();
        if has_ended && idle.len() < MOST_IDLE_READERS {
            idle.push(connection);
        }
        result
    }

    /// Commits durably if `change` succeeds, and otherwise changes nothing.
    pub fn write<T>(&self, change: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        let mut connection = self.writer.lock();
        let transaction =
            connection.transaction_with_behavior(TransactionBehavior::Immediate).map_err(sql_error)?;
        let value = change(&Db { connection: &transaction, now: self.now() })?;
        transaction.commit().map_err(sql_error)?;
        self.commits.fetch_add(1, Ordering::SeqCst);
        if let Some(wake) = self.on_commit.get() {
            wake();
        }
        Ok(value)
    }

    /// Commits a write that changes nothing, to find out whether the disk takes one.
    pub fn check_writable(&self) -> Result<()> {
        self.write(|db| {
            db.connection.pragma_update(None, "user_version", MIGRATIONS.len() as u32).map_err(sql_error)
        })
    }

    /// Leaves no copy of a deleted row in the log. SQLite waits for the reads that still need it.
    pub fn empty_write_ahead_log(&self) -> Result<()> {
        empty_write_ahead_log(&self.writer.lock())
    }

    /// The settings in force. An edit to `config.toml` applies from the next call.
    pub fn settings(&self) -> Arc<Settings> {
        self.settings.current()
    }

    /// Why `config.toml` is not in force, if it is not.
    pub fn settings_error(&self) -> Option<String> {
        self.settings.error()
    }

    /// Rereads `config.toml`, and logs and announces a change. Not to be called inside a transaction.
    pub fn reload_settings(&self) {
        if !self.settings.reload() {
            return;
        }
        let error = self.settings_error();
        if let Some(error) = &error {
            tracing::warn!("{error}; the last good settings stay in force");
        }
        if let Err(error) = self.write(|db| db.emit(None, None, &SettingsUpdated { error })) {
            tracing::warn!("could not announce the new settings: {error}");
        }
    }
}

fn open_reader(home: &Path) -> Result<Connection> {
    let connection = Connection::open_with_flags(home.join(DATABASE), OpenFlags::SQLITE_OPEN_READ_ONLY)
        .map_err(sql_error)?;
    cache_queries(&connection)?;
    Ok(connection)
}

fn cache_queries(connection: &Connection) -> Result<()> {
    connection.set_prepared_statement_cache_capacity(128);
    // Otherwise a cached query is planned anew whenever a value that it looks up in an index changes.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true).map(drop).map_err(sql_error)
}

pub(crate) fn open_migrated(path: &Path, migrations: &[M], page_bytes: u32) -> Result<Connection> {
    if path.exists() {
        refuse_newer(path, migrations.len())?;
    }
    let mut connection = Connection::open(path).map_err(sql_error)?;
    connection.pragma_update(None, "page_size", page_bytes).map_err(sql_error)?;
    connection
        .execute_batch(
            "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
             PRAGMA journal_size_limit = 4194304; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;",
        )
        .map_err(sql_error)?;
    Migrations::from_slice(migrations).to_latest(&mut connection).map_err(|error| match error {
        rusqlite_migration::Error::RusqliteError { err, .. } => sql_error(err),
        other => database_failure(path.display(), other),
    })?;
    Ok(connection)
}

/// Moves all commits into the database file, and syncs it.
pub(crate) fn empty_write_ahead_log(connection: &Connection) -> Result<()> {
    if connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0)).map_err(sql_error)? {
        Err(Error::new(Code::Unavailable, "another program has the database open", "Close it and try again."))
    } else {
        Ok(())
    }
}

fn refuse_newer(path: &Path, known_formats: usize) -> Result<()> {
    let format: u32 = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)
        .and_then(|connection| connection.pragma_query_value(None, "user_version", |row| row.get(0)))
        .map_err(|error| database_failure(path.display(), error))?;
    if format as usize > known_formats {
        return Err(Error::new(
            Code::Unavailable,
            format!(
                "{} is from a newer release of Sidebench (format {format}; this one reads up to {known_formats})",
                path.display()
            ),
            "Upgrade Sidebench, or set SIDEBENCH_HOME to another folder. The database was not changed.",
        ));
    }
    Ok(())
}
