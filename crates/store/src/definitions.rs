//! The versions of definition files. The files themselves are the truth; these are what they have held.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;

use crate::db::Named;
use crate::{Db, Event, Time, WorkspaceId};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DefinitionKind {
    Agent,
    Playbook,
    Skill,
}

/// Of two definitions with one name, the later source wins. A workspace's counts once it is trusted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DefinitionSource {
    Builtin,
    Home,
    Workspace,
}

/// One version of one definition.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DefinitionRef {
    pub kind: DefinitionKind,
    pub name: String,
    pub source: DefinitionSource,
    /// Null for one that is built in.
    pub version: Option<u32>,
}

/// Whose versions are meant. With no workspace it is the home's definition.
#[derive(Debug, Clone, Copy)]
pub struct DefinitionKey<'a> {
    pub workspace: Option<(WorkspaceId, &'a str)>,
    pub kind: DefinitionKind,
    pub name: &'a str,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct DefinitionVersion {
    pub version: u32,
    /// For an edit by hand, when it was noticed.
    pub at: Time,
    /// The name of the token that saved it; null for an edit by hand.
    pub by: Option<String>,
    pub message: Option<String>,
}

/// A definition got a new version, or was deleted.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DefinitionUpdated {
    pub kind: DefinitionKind,
    pub name: String,
    /// Null for the home's.
    pub root: Option<String>,
}

impl Event for DefinitionUpdated {
    const TYPE: &str = "definitions::updated";
}

impl DefinitionKind {
    pub const ALL: [Self; 3] = [Self::Agent, Self::Playbook, Self::Skill];
}

impl std::fmt::Display for DefinitionKind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

impl DefinitionKey<'_> {
    fn root(&self) -> &str {
        self.workspace.map_or("", |(_, root)| root)
    }
}

impl Db<'_> {
    /// One version and its content. The default is the newest.
    pub fn definition(&self, key: DefinitionKey, version: Option<u32>) -> Result<Option<(u32, String)>> {
        self.optional(
            "SELECT version, content FROM definition_versions
             WHERE root = ?1 AND kind = ?2 AND name = ?3 AND (?4 ISNULL OR version = ?4) ORDER BY version DESC LIMIT 1",
            (key.root(), Named(key.kind), key.name, version),
            |row| row.try_into(),
        )
    }

    /// Newest first.
    pub fn definition_versions(&self, key: DefinitionKey) -> Result<Vec<DefinitionVersion>> {
        self.all(
            "SELECT version, at, by_name, message FROM definition_versions
             WHERE root = ?1 AND kind = ?2 AND name = ?3 ORDER BY version DESC",
            (key.root(), Named(key.kind), key.name),
            |row| {
                Ok(DefinitionVersion {
                    version: row.get(0)?,
                    at: row.get(1)?,
                    by: row.get(2)?,
                    message: row.get(3)?,
                })
            },
        )
    }

    pub fn put_definition(
        &self,
        key: DefinitionKey,
        version: u32,
        content: &str,
        by: Option<&str>,
        message: Option<&str>,
    ) -> Result<()> {
        self.execute(
            "REPLACE INTO definition_versions (root, kind, name, version, at, by_name, message, content)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (key.root(), Named(key.kind), key.name, version, self.now, by, message, content),
        )?;
        self.announce_definition(key)
    }

    pub fn announce_definition(&self, key: DefinitionKey) -> Result<()> {
        let (workspace, root) = key.workspace.map(|(id, root)| (id, root.into())).unzip();
        self.emit(workspace, None, &DefinitionUpdated { kind: key.kind, name: key.name.into(), root })
    }
}
