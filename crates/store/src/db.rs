//! One transaction on the database, and the conversions that its queries share.

use std::fmt::Display;

use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSql, ToSqlOutput, ValueRef};
use rusqlite::{Connection, OptionalExtension, Params, Row, ffi};
use rustix::process::{Resource, getrlimit};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sidebench_error::{Code, Error, Result};

use crate::Time;

pub struct Db<'a> {
    pub(crate) connection: &'a Connection,
    /// When the transaction began. Every row that it writes carries this time.
    pub now: Time,
}

impl Db<'_> {
    /// Returns the number of rows changed.
    pub(crate) fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        self.connection.prepare_cached(sql).and_then(|mut query| query.execute(params)).map_err(sql_error)
    }

    pub(crate) fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let mut query = self.connection.prepare_cached(sql).map_err(sql_error)?;
        query.query_map(params, read).and_then(Iterator::collect).map_err(sql_error)
    }

    pub(crate) fn optional<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        let mut query = self.connection.prepare_cached(sql).map_err(sql_error)?;
        query.query_row(params, read).optional().map_err(sql_error)
    }

    /// The first column of a query that always gives a row.
    pub(crate) fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<T> {
        let mut query = self.connection.prepare_cached(sql).map_err(sql_error)?;
        query.query_row(params, |row| row.get(0)).map_err(sql_error)
    }
}

pub(crate) fn sql_error(error: rusqlite::Error) -> Error {
    const SUBJECT: &str = "Sidebench's database";
    match error.sqlite_error().map(|failure| failure.extended_code) {
        Some(ffi::SQLITE_FULL) => Error::disk_full(SUBJECT),
        // SQLite does not say why the system refused a write.
        Some(ffi::SQLITE_IOERR_WRITE | ffi::SQLITE_IOERR_SHMSIZE) => match getrlimit(Resource::Fsize).current
        {
            Some(_) => Error::past_size_limit(SUBJECT),
            None => Error::new(
                Code::DiskFull,
                format!("the disk refused a write to {SUBJECT}"),
                "Check your quota, the file system's limit on file size, and the disk itself.",
            ),
        },
        _ => database_failure(SUBJECT, error),
    }
}

/// Damage shows as almost any error, so each names the remedy.
pub(crate) fn database_failure(database: impl Display, cause: impl Display) -> Error {
    Error::new(
        Code::Internal,
        format!("{database} failed: {cause}"),
        "If this goes on, it is damaged; your files are not. Stop Sidebench, and restore the database in its home \
         from a backup, or move it aside to start with an empty history.",
    )
}

/// Matches the `path` column against `?2` and everything beneath it. `0` is the character after `/`.
macro_rules! at_or_beneath {
    () => {
        "path >= ?2 AND path < (CASE ?2 WHEN '' THEN x'ff' ELSE ?2 || '0' END)
         AND (?2 = '' OR path = ?2 OR path > ?2 || '/')"
    };
}
pub(crate) use at_or_beneath;

/// Stores an enum under the name that it has in JSON.
pub(crate) struct Named<T>(pub(crate) T);

impl<T: Serialize> ToSql for Named<T> {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        let value = serde_json::to_value(&self.0).map_err(unstorable)?;
        Ok(ToSqlOutput::Owned(value.as_str().map(str::to_owned).into()))
    }
}

impl<T: DeserializeOwned> FromSql for Named<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let name = value.as_str_or_null()?.map_or(Value::Null, Value::from);
        serde_json::from_value(name).map(Self).map_err(FromSqlError::other)
    }
}

/// Stores a value as JSON text.
pub(crate) struct Json<T>(pub(crate) T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        serde_json::to_string(&self.0).map(ToSqlOutput::from).map_err(unstorable)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(FromSqlError::other)
    }
}

fn unstorable(error: serde_json::Error) -> rusqlite::Error {
    rusqlite::Error::ToSqlConversionFailure(error.into())
}
