//! `tokens::…`

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, Result};
use sidebench_runs::CancelRequest;
use sidebench_store::Scope::Admin;
use sidebench_store::{NewToken, OWNER, RunKind, Scope, Token, TokenKind, random_hex};

use super::{Nothing, checked_name};
use crate::api::{Call, Endpoint, Operation};
use crate::daemon::LoginCode;

pub(crate) const CREATE: Endpoint<CreateToken, CreatedToken> = Endpoint::new("tokens::create");
pub(crate) const LIST: Endpoint<Nothing, Tokens> = Endpoint::new("tokens::list");
pub(crate) const REVOKE: Endpoint<RevokeToken, RevokedToken> = Endpoint::new("tokens::revoke");
pub(crate) const CREATE_CODE: Endpoint<Nothing, LoginCode> = Endpoint::new("tokens::create-code");

pub(super) fn all() -> Vec<Operation> {
    vec![
        Operation::new(CREATE, Admin, create)
            .about("Makes a token. Its secret is shown only in this answer."),
        Operation::new(LIST, Admin, |call: Call, _: Nothing| Ok(Tokens { tokens: visible(&call)? }))
            .about("Lists the tokens, without their secrets."),
        Operation::new(REVOKE, Admin, revoke).about("Revokes a token, and ends its streams and its runs."),
        Operation::new(CREATE_CODE, Admin, create_code)
            .about("Makes the one-time code that the page trades for a token with all scopes."),
    ]
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct CreateToken {
    /// Shown as the author of its changes.
    pub(crate) name: String,
    #[schemars(length(min = 1))]
    pub(crate) scopes: Vec<Scope>,
    pub(crate) kind: TokenKind,
    /// Confines it to this open workspace.
    pub(crate) root: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct CreatedToken {
    pub(crate) id: String,
    pub(crate) token: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Tokens {
    pub(crate) tokens: Vec<Token>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct RevokeToken {
    pub(crate) id: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct RevokedToken {
    pub(crate) id: String,
    pub(crate) revoked: bool,
}

fn create(call: Call, CreateToken { name, mut scopes, kind, root }: CreateToken) -> Result<CreatedToken> {
    let name = checked_name(&name)?;
    scopes.sort();
    scopes.dedup();
    if scopes.is_empty() {
        return Err(Error::invalid("scopes is empty", "Most agents need read and edit."));
    }
    // A confined token cannot make one that reaches further than itself.
    let confinement = match root {
        Some(root) => Some(call.workspace(Some(&root))?.id()),
        None => call.token.confinement,
    };
    let id = random_hex::<8>()?;
    let new = NewToken { id: &id, name, kind, scopes: &scopes, confinement, run_id: None };
    Ok(CreatedToken { token: call.daemon.store.write(|db| db.issue_token(&new))?, id })
}

fn visible(call: &Call) -> Result<Vec<Token>> {
    let mut tokens = call.daemon.store.read(|db| db.tokens())?;
    tokens.retain(|token| call.token.confinement.is_none_or(|only| token.confinement == Some(only)));
    Ok(tokens)
}

fn revoke(call: Call, RevokeToken { id }: RevokeToken) -> Result<RevokedToken> {
    let Some(token) = visible(&call)?.into_iter().find(|token| token.id == id) else {
        return Err(Error::new(
            Code::NotFound,
            format!("there is no token {id}"),
            "tokens::list gives the ids.",
        )
        .for_people("`sidebench token list` lists them."));
    };
    if id == OWNER {
        let hint = "Restart the daemon: the owner gets a new token at each start.";
        return Err(Error::new(Code::Forbidden, "the owner's token cannot be revoked", hint));
    }
    call.daemon.store.write(|db| sidebench_runs::revoke(db, &id))?;
    if let Some(run_id) = token
        .run_id
        .filter(|id| call.daemon.runs.find(&call.token, id).is_ok_and(|run| run.kind == RunKind::Launched))
    {
        call.daemon.runs.cancel(&call.token, CancelRequest { run_id, invocation_id: None })?;
    }
    Ok(RevokedToken { id, revoked: true })
}

fn create_code(call: Call, _: Nothing) -> Result<LoginCode> {
    call.daemon.login_codes.create(&call.daemon.store, call.token.confinement)
}
