//! The credentials of the companion's intake. They are apart from tokens, so they open nothing else.

use rusqlite::Row;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;

use crate::db::{Json, Named};
use crate::tokens::digest;
use crate::{Db, Scope, Source, Time, random_hex};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Pairing {
    pub name: String,
    pub kind: Source,
    pub created_at: Time,
    /// Set until the editor claims its hand-over file. If it has not by then, the pairing goes.
    pub waiting_until: Option<Time>,
    /// Those of the token for the main API that was handed over with it.
    pub scopes: Vec<Scope>,
    #[serde(skip)]
    pub token_id: Option<String>,
}

macro_rules! select_pairings {
    () => {
        "SELECT pairings.name, pairings.kind, pairings.created_at, waiting_until, coalesce(scopes, '[]'), token_id
         FROM pairings LEFT JOIN tokens ON tokens.id = token_id "
    };
}

impl Db<'_> {
    /// Returns the secret, which is not kept.
    pub fn add_pairing(&self, name: &str, kind: Source) -> Result<String> {
        let secret = format!("sbc_{}", random_hex::<32>()?);
        self.execute(
            "INSERT INTO pairings (name, kind, digest, created_at) VALUES (?1, ?2, ?3, ?4)",
            (name, Named(kind), digest(&secret), self.now),
        )?;
        Ok(secret)
    }

    pub fn begin_handover(&self, name: &str, token_id: &str, until: Time) -> Result<()> {
        let sql = "UPDATE pairings SET token_id = ?2, waiting_until = ?3 WHERE name = ?1";
        self.execute(sql, (name, token_id, until)).map(drop)
    }

    pub fn finish_handover(&self, name: &str) -> Result<()> {
        self.execute("UPDATE pairings SET waiting_until = NULL WHERE name = ?1", [name]).map(drop)
    }

    pub fn remove_pairing(&self, name: &str) -> Result<()> {
        self.execute("DELETE FROM pairings WHERE name = ?1", [name]).map(drop)
    }

    pub fn pairing(&self, name: &str) -> Result<Option<Pairing>> {
        self.optional(concat!(select_pairings!(), "WHERE pairings.name = ?1"), [name], pairing)
    }

    pub fn pairing_by_secret(&self, secret: &str) -> Result<Option<Pairing>> {
        self.optional(concat!(select_pairings!(), "WHERE pairings.digest = ?1"), [digest(secret)], pairing)
    }

    pub fn pairings(&self) -> Result<Vec<Pairing>> {
        self.all(concat!(select_pairings!(), "ORDER BY pairings.name"), [], pairing)
    }
}

fn pairing(row: &Row) -> rusqlite::Result<Pairing> {
    Ok(Pairing {
        name: row.get(0)?,
        kind: row.get::<_, Named<_>>(1)?.0,
        created_at: row.get(2)?,
        waiting_until: row.get(3)?,
        scopes: row.get::<_, Json<_>>(4)?.0,
        token_id: row.get(5)?,
    })
}
