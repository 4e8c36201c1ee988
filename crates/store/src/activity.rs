//! `activity.db`: what the companion recorded.
//!
//! It is a database of its own, so that it can be rewritten whole after a deletion, and so that an
//! observation need not wait for the disk: a power cut may lose the last few, and never damages it.

use std::io::ErrorKind;
use std::ops::{ControlFlow, Range};
use std::path::Path;

use rusqlite::{Connection, Row, params};
use rusqlite_migration::M;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Error, Result};

use crate::db::{Named, sql_error};
use crate::store::{empty_write_ahead_log, open_migrated};
use crate::{Db, Time};

const FILE: &str = "activity.db";
/// Append only: a released migration is never edited.
const MIGRATIONS: &[M] = &[M::up(include_str!("../migrations/activity/001_observations.sql"))];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "CompanionSource")]
pub enum Source {
    Editor,
    Browser,
}

pub type SubjectId = i64;

/// All that an observation says, apart from its time.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Subject {
    /// `companion`: the app is what the sender claimed to be.
    pub provider: String,
    pub source: Source,
    pub app_id: String,
    pub app_name: String,
    /// A folder, or a browser's origin.
    pub root: String,
    /// A file's is relative to the root.
    pub path: Option<String>,
    pub language: Option<String>,
    pub surface: Option<String>,
    pub event: Option<String>,
}

/// Some observations of one subject. The session and number are the last one's, and settle ties in time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Tally {
    pub subject: SubjectId,
    pub first_at: Time,
    pub last_at: Time,
    pub count: u32,
    pub session: i64,
    pub seq: i64,
}

/// A span of time, ends included, in which nothing with this key may be stored again.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Erasure {
    pub key: i64,
    pub from: Time,
    pub to: Time,
}

pub struct ActivityLog(Connection);

/// A hash that stands for some names without revealing them.
pub fn fingerprint(names: &impl Serialize) -> i64 {
    let mut bytes = [0; 8];
    let json = serde_json::to_vec(names).unwrap_or_default();
    blake3::Hasher::new().update(&json).finalize_xof().fill(&mut bytes);
    i64::from_le_bytes(bytes)
}

impl ActivityLog {
    pub fn open(home: &Path) -> Result<Self> {
        // Pages are small, since each observation writes two or three of them to the log.
        let connection = open_migrated(&home.join(FILE), MIGRATIONS, 1024)?;
        // The log grows to 4 MB between syncs. A rewrite must not leave its copy in a temporary file.
        connection
            .execute_batch(
                "PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 3800; PRAGMA temp_store = MEMORY",
            )
            .map_err(sql_error)?;
        Ok(Self(connection))
    }

    /// Removes the files of a database that is not open.
    #[expect(clippy::disallowed_methods, reason = "these files are in the home")]
    pub fn destroy(home: &Path) -> Result<()> {
        for suffix in ["-wal", "-shm", ""] {
            match std::fs::remove_file(home.join(format!("{FILE}{suffix}"))) {
                Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::io(FILE, &error)),
                _ => Ok(()),
            }?;
        }
        Ok(())
    }

    /// Stores an observation. Returns false if one with this session and number is stored already.
    pub fn add(&mut self, subject: &Subject, at: Time, session: i64, seq: i64) -> Result<bool> {
        let id = fingerprint(subject);
        self.write(|db| {
            if !add_tally(db, &Tally { subject: id, first_at: at, last_at: at, count: 1, session, seq })? {
                return Ok(false);
            }
            let Subject { provider, source, app_id, app_name, root, path, language, surface, event } =
                subject;
            db.execute(
                "INSERT OR IGNORE INTO subjects VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                params![id, provider, Named(source), app_id, app_name, root, path, language, surface, event],
            )?;
            Ok(true)
        })
    }

    pub fn subject(&self, id: SubjectId) -> Result<Subject> {
        let found = self.db().optional("SELECT * FROM subjects WHERE id = ?1", [id], subject)?;
        found.ok_or_else(|| Error::internal(format_args!("{FILE} is damaged: an observation has no subject")))
    }

    pub fn subjects(&self) -> Result<Vec<(SubjectId, Subject)>> {
        self.db().all("SELECT * FROM subjects", [], |row| Ok((row.get(0)?, subject(row)?)))
    }

    /// Visits the tallies whose last observation is in `span`, newest first.
    pub fn scan(
        &self,
        span: Range<Time>,
        mut visit: impl FnMut(Tally) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let mut query = (self.0)
            .prepare_cached(
                "SELECT subject, first_at, last_at, count, session, seq FROM tallies
                 WHERE last_at >= ?1 AND last_at < ?2 ORDER BY last_at DESC, session DESC, seq DESC",
            )
            .map_err(sql_error)?;
        for tally in query.query_map((span.start, span.end), tally).map_err(sql_error)? {
            if visit(tally.map_err(sql_error)?)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    /// The keys of the erasures that cover a time.
    pub fn erased_at(&self, time: Time) -> Result<Vec<i64>> {
        self.db().all("SELECT key FROM erasures WHERE ?1 BETWEEN from_at AND to_at", [time], |row| row.get(0))
    }

    /// Deletes some tallies, and stores the erasures. Call [`Self::shred`] afterwards.
    pub fn erase(&mut self, tallies: &[Tally], erasures: &[Erasure]) -> Result<()> {
        self.write(|db| {
            for Tally { session, seq, .. } in tallies {
                db.execute("DELETE FROM tallies WHERE session = ?1 AND seq = ?2", (session, seq))?;
            }
            for Erasure { key, from, to } in erasures {
                db.execute("INSERT INTO erasures VALUES (?1, ?2, ?3)", (key, from, to))?;
            }
            mark_for_shredding(db)
        })
    }

    /// Puts `sums` in place of the tallies from before `time`, and drops the erasures that ended by then.
    /// If that changes anything, it then needs shredding.
    pub fn condense_before(&mut self, time: Time, sums: &[Tally]) -> Result<()> {
        self.write(|db| {
            let rows: u32 = db.value("SELECT count(*) FROM tallies WHERE last_at < ?1", [time])?;
            if db.execute("DELETE FROM erasures WHERE to_at < ?1", [time])? == 0
                && rows as usize == sums.len()
            {
                return Ok(());
            }
            db.execute("DELETE FROM tallies WHERE last_at < ?1", [time])?;
            for tally in sums {
                add_tally(db, tally)?;
            }
            mark_for_shredding(db)
        })
    }

    pub fn needs_shredding(&self) -> Result<bool> {
        self.db().value("SELECT is_due FROM shredding", [])
    }

    /// Leaves nothing on disk of what was taken out.
    pub fn shred(&mut self) -> Result<()> {
        // `secure_delete` alone misses the copies that rows leave behind when pages are rebalanced.
        self.0.execute_batch("VACUUM").map_err(sql_error)?;
        empty_write_ahead_log(&self.0)?;
        self.db().execute("UPDATE shredding SET is_due = false", []).map(drop)
    }

    /// No row here carries the time of its transaction.
    fn db(&self) -> Db<'_> {
        Db { connection: &self.0, now: Time(0) }
    }

    fn write<T>(&mut self, change: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        let transaction = self.0.unchecked_transaction().map_err(sql_error)?;
        let value = change(&self.db())?;
        transaction.commit().map_err(sql_error).map(|()| value)
    }
}

fn mark_for_shredding(db: &Db) -> Result<()> {
    db.execute("DELETE FROM subjects WHERE id NOT IN (SELECT subject FROM tallies)", [])?;
    db.execute("UPDATE shredding SET is_due = true", []).map(drop)
}

fn add_tally(db: &Db, Tally { subject, first_at, last_at, count, session, seq }: &Tally) -> Result<bool> {
    let sql = "INSERT OR IGNORE INTO tallies VALUES (?1, ?2, ?3, ?4, ?5, ?6)";
    Ok(db.execute(sql, (last_at, session, seq, subject, first_at, count))? > 0)
}

fn tally(row: &Row) -> rusqlite::Result<Tally> {
    let (subject, first_at, last_at, count, session, seq) = row.try_into()?;
    Ok(Tally { subject, first_at, last_at, count, session, seq })
}

fn subject(row: &Row) -> rusqlite::Result<Subject> {
    let (_, provider, Named(source), app_id, app_name, root, path, language, surface, event) =
        <(SubjectId, _, _, _, _, _, _, _, _, _)>::try_from(row)?;
    Ok(Subject { provider, source, app_id, app_name, root, path, language, surface, event })
}
