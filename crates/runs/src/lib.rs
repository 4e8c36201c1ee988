//! Runs: the agents that work in a workspace. Attaching makes any outside program an author.

use schemars::JsonSchema;
use serde::Serialize;
use sidebench_error::{Code, Error, Result};
use sidebench_store::{
    Author, AuthorKind, Db, NewToken, Run, RunStatus, Scope, Store, Token, TokenKind, WorkspaceId, random_hex,
};

/// An attached program executes on this machine, so it may have `host`.
pub const ATTACHED_SCOPES: &[Scope] = &[Scope::Read, Scope::Edit, Scope::Host];

#[derive(Debug, Serialize, JsonSchema)]
pub struct Attached {
    pub run_id: String,
    /// The run's own token, confined to its workspace. It is shown only here.
    pub token: String,
}

pub fn attach(store: &Store, workspace: WorkspaceId, name: &str) -> Result<Attached> {
    let (run_id, token_id) = (random_hex::<8>()?, random_hex::<8>()?);
    store.write(|db| {
        db.begin_run(&run_id, workspace, &token_id, name)?;
        let token = db.issue_token(&NewToken {
            id: &token_id,
            name,
            kind: TokenKind::Agent,
            scopes: ATTACHED_SCOPES,
            confinement: Some(workspace),
            run_id: Some(&run_id),
        })?;
        Ok(Attached { run_id: run_id.clone(), token })
    })
}

/// Ends a run, and its own token with it. Ending it again changes nothing.
pub fn detach(store: &Store, run_id: &str, confinement: Option<WorkspaceId>) -> Result<Run> {
    store.write(|db| {
        let run = db.run(run_id)?.filter(|run| confinement.is_none_or(|only| only == run.workspace));
        let run = run.ok_or_else(|| {
            Error::new(
                Code::NotFound,
                format!("there is no run {run_id}"),
                "Use the id that runs::attach gave.",
            )
        })?;
        if run.ended_at.is_some() {
            return Ok(run);
        }
        if db.token(&run.token_id)?.is_some_and(|token| token.run_id.is_some()) {
            db.revoke_token(&run.token_id)?;
        }
        db.end_run(run_id, RunStatus::Completed)
    })
}

/// Revokes a token, and ends the runs that write with it.
pub fn revoke(db: &Db, token_id: &str) -> Result<()> {
    for run in db.live_runs_of_token(token_id)? {
        db.end_run(&run.id, RunStatus::Completed)?;
    }
    db.revoke_token(token_id)
}

/// The author of a token's writes. An agent's token that is no run's own gets one run in each workspace.
pub fn author(store: &Store, token: &Token, workspace: WorkspaceId) -> Result<Author> {
    let run_id = match (token.kind, &token.run_id) {
        (TokenKind::Person, _) => None,
        (TokenKind::Agent, Some(run_id)) => Some(run_id.clone()),
        (TokenKind::Agent, None) => Some(store.write(|db| {
            match db.live_runs_of_token(&token.id)?.into_iter().find(|run| run.workspace == workspace) {
                Some(run) => Ok(run.id),
                None => Ok(db.begin_run(&random_hex::<8>()?, workspace, &token.id, &token.name)?.id),
            }
        })?),
    };
    let kind = if run_id.is_some() { AuthorKind::Run } else { AuthorKind::Person };
    Ok(Author { kind, name: token.name.clone(), run_id })
}
