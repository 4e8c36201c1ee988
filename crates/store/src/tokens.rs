//! Credentials. Only their digests are stored.

use rusqlite::{Row, params};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Error, Result};

use crate::db::{Json, Named};
use crate::{Db, RunId, Time, WorkspaceId};

/// The id of the token in `daemon.json`.
pub const OWNER: &str = "owner";
/// What the id of an embedded editor's token starts with.
pub const EDITOR_TOKEN: &str = "editor-";

/// What a token may do. No scope implies another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Read,
    Edit,
    Host,
    Steer,
    Launch,
    Admin,
}

impl Scope {
    pub const ALL: [Self; 6] = [Self::Read, Self::Edit, Self::Host, Self::Steer, Self::Launch, Self::Admin];
}

impl std::fmt::Display for Scope {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

/// An agent's saves are guarded by what it last read, even when it sends no guard.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TokenKind {
    Person,
    Agent,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Token {
    pub id: String,
    pub name: String,
    pub kind: TokenKind,
    pub scopes: Vec<Scope>,
    /// The workspace that it is confined to.
    pub root: Option<String>,
    /// The run whose own token this is.
    pub run_id: Option<RunId>,
    pub created_at: Time,
    #[serde(skip)]
    pub confinement: Option<WorkspaceId>,
    #[serde(skip)]
    pub active_workspace: Option<WorkspaceId>,
}

impl Token {
    /// An embedded editor gets its token in an environment that the run's agent shares.
    pub fn may_be_an_agents(&self) -> bool {
        self.run_id.is_some() || self.is_embedded_editor()
    }

    pub fn is_embedded_editor(&self) -> bool {
        self.id.starts_with(EDITOR_TOKEN)
    }
}

pub struct NewToken<'a> {
    pub id: &'a str,
    pub name: &'a str,
    pub kind: TokenKind,
    pub scopes: &'a [Scope],
    pub confinement: Option<WorkspaceId>,
    pub run_id: Option<&'a RunId>,
}

/// Unguessable text of twice `N` hexadecimal digits, for ids and secrets.
pub fn random_hex<const N: usize>() -> Result<String> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(Error::internal)?;
    Ok(hex::encode(bytes))
}

/// A secret has 256 random bits, so a fast hash is enough.
pub(crate) fn digest(secret: &str) -> [u8; 32] {
    blake3::hash(secret.as_bytes()).into()
}

macro_rules! select_tokens {
    () => {
        "SELECT tokens.id, name, kind, scopes, root, run_id, created_at, workspace_id, active_workspace_id
         FROM tokens LEFT JOIN workspaces ON workspaces.id = workspace_id "
    };
}

impl Db<'_> {
    /// Returns the secret, which is not kept. Issuing an id again replaces its secret and nothing else.
    pub fn issue_token(&self, token: &NewToken) -> Result<String> {
        let secret = format!("sb_{}", random_hex::<32>()?);
        self.reissue_token(token, &secret).map(|()| secret)
    }

    /// Makes a secret that a program still holds work again.
    pub fn reissue_token(&self, token: &NewToken, secret: &str) -> Result<()> {
        let NewToken { id, name, kind, scopes, confinement, run_id } = token;
        self.execute(
            "INSERT INTO tokens (id, digest, name, kind, scopes, workspace_id, run_id, created_at)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET digest = excluded.digest",
            params![id, digest(secret), name, Named(kind), Json(scopes), confinement, run_id, self.now],
        )?;
        Ok(())
    }

    pub fn token_by_secret(&self, secret: &str) -> Result<Option<Token>> {
        self.optional(concat!(select_tokens!(), "WHERE digest = ?1"), [digest(secret)], token)
    }

    pub fn token(&self, id: &str) -> Result<Option<Token>> {
        self.optional(concat!(select_tokens!(), "WHERE tokens.id = ?1"), [id], token)
    }

    pub fn tokens(&self) -> Result<Vec<Token>> {
        self.all(concat!(select_tokens!(), "ORDER BY tokens.rowid"), [], token)
    }

    pub fn revoke_token(&self, id: &str) -> Result<()> {
        self.execute("DELETE FROM tokens WHERE id = ?1", [id])?;
        Ok(())
    }

    pub fn revoke_run_tokens(&self, run_id: &RunId) -> Result<()> {
        self.execute("DELETE FROM tokens WHERE run_id = ?1", [run_id]).map(drop)
    }

    pub fn set_active_workspace(&self, token_id: &str, workspace: WorkspaceId) -> Result<()> {
        self.execute("UPDATE tokens SET active_workspace_id = ?2 WHERE id = ?1", (token_id, workspace))?;
        Ok(())
    }
}

fn token(row: &Row) -> rusqlite::Result<Token> {
    Ok(Token {
        id: row.get(0)?,
        name: row.get(1)?,
        kind: row.get::<_, Named<_>>(2)?.0,
        scopes: row.get::<_, Json<_>>(3)?.0,
        root: row.get(4)?,
        run_id: row.get(5)?,
        created_at: row.get(6)?,
        confinement: row.get(7)?,
        active_workspace: row.get(8)?,
    })
}
