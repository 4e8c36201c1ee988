//! The folders in which the person lets agents be started.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;

use crate::{Db, Time};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Trust {
    pub root: String,
    /// What runs changed in the workspace's own definitions up to then is approved.
    pub granted_at: Time,
}

impl Db<'_> {
    pub fn grant_trust(&self, root: &str) -> Result<()> {
        self.execute("REPLACE INTO trust (root, granted_at) VALUES (?1, ?2)", (root, self.now)).map(drop)
    }

    pub fn revoke_trust(&self, root: &str) -> Result<()> {
        self.execute("DELETE FROM trust WHERE root = ?1", [root]).map(drop)
    }

    pub fn trusted(&self) -> Result<Vec<Trust>> {
        self.all("SELECT root, granted_at FROM trust ORDER BY root", [], |row| {
            Ok(Trust { root: row.get(0)?, granted_at: row.get(1)? })
        })
    }
}
