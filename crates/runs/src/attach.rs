//! The life of an attached run: its start, its token and its end.

use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Serialize;
use sidebench_error::{Code, Error, Result};
use sidebench_store::{
    Author, AuthorKind, Db, NewToken, Run, RunStatus, Scope, Store, Token, TokenKind, WorkspaceId, random_hex,
};

/// An attached program executes on this machine, so it may have `host`.
pub const ATTACHED_SCOPES: &[Scope] = &[Scope::Read, Scope::Edit, Scope::Host];
/// Longer than `sidebench exec` gives its command to end by itself.
const CANCEL_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Debug, Serialize, JsonSchema)]
pub struct Attached {
    pub run_id: String,
    /// The run's own token, confined to its workspace. It is shown only here.
    pub token: String,
}

/// While the process `pid` lives, writes that nobody announced are inferred to be this run's.
pub fn attach(store: &Store, workspace: WorkspaceId, name: &str, pid: Option<i32>) -> Result<Attached> {
    let (run_id, token_id) = (random_hex::<8>()?, random_hex::<8>()?);
    store.write(|db| {
        db.begin_run(&run_id, workspace, &token_id, name, pid)?;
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

/// A run that a token with this confinement may know of.
pub fn find(store: &Store, run_id: &str, confinement: Option<WorkspaceId>) -> Result<Run> {
    end_dead_commands(store)?;
    let run =
        store.read(|db| db.run(run_id))?.filter(|run| confinement.is_none_or(|only| only == run.workspace));
    run.ok_or_else(|| {
        Error::new(Code::NotFound, format!("there is no run {run_id}"), "runs::list gives the ids.")
    })
}

/// Ends a run, and its own token with it. Ending it again changes nothing.
pub fn detach(store: &Store, run_id: &str, exit_code: Option<i32>) -> Result<Run> {
    store.write(|db| {
        end(
            db,
            run_id,
            if exit_code.unwrap_or(0) == 0 { RunStatus::Completed } else { RunStatus::Failed },
            exit_code,
        )
    })
}

/// Ends a run that has not ended. A command is asked to stop, and given a while to.
pub fn cancel(store: &Store, run_id: &str) -> Result<()> {
    store.write(|db| match db.run(run_id)?.filter(|run| run.ended_at.is_none()) {
        Some(run) if run.pid.is_some() => db.set_run_status(run_id, RunStatus::Cancelling, None).map(drop),
        _ => end(db, run_id, RunStatus::Cancelled, None).map(drop),
    })?;
    let deadline = Instant::now() + CANCEL_PATIENCE;
    while find(store, run_id, None)?.ended_at.is_none() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}

/// Revokes a token, and ends the runs that write with it.
pub fn revoke(db: &Db, token_id: &str) -> Result<()> {
    for run in db.live_runs_of_token(token_id)? {
        end(db, &run.id, RunStatus::Completed, None)?;
    }
    db.revoke_token(token_id)
}

/// The author of a token's writes. An agent's token that is no run's own gets one run in each workspace.
pub fn author(store: &Store, token: &Token, workspace: WorkspaceId) -> Result<Author> {
    match (token.kind, &token.run_id) {
        (TokenKind::Person, _) => Ok(Author::new(AuthorKind::Person, &token.name)),
        (TokenKind::Agent, Some(run_id)) => Ok(Author::run(run_id, &token.name)),
        (TokenKind::Agent, None) => store.write(|db| {
            let live = db.live_runs_of_token(&token.id)?.into_iter().find(|run| run.workspace == workspace);
            Ok(live
                .map_or_else(
                    || db.begin_run(&random_hex::<8>()?, workspace, &token.id, &token.name, None),
                    Ok,
                )?
                .author())
        }),
    }
}

/// Ends the runs whose `sidebench exec` was killed before it could say so.
pub(crate) fn end_dead_commands(store: &Store) -> Result<()> {
    let commands = store.read(|db| db.live_commands())?;
    let mut dead = commands.iter().filter(|run| !run.pid.is_some_and(sidebench_process::is_alive));
    dead.try_for_each(|run| store.write(|db| end(db, &run.id, RunStatus::Failed, None).map(drop)))
}

fn end(db: &Db, run_id: &str, status: RunStatus, exit_code: Option<i32>) -> Result<Run> {
    let run = db.run(run_id)?.ok_or_else(|| Error::internal(format_args!("run {run_id} is not stored")))?;
    if run.ended_at.is_some() {
        return Ok(run);
    }
    if db.token(&run.token_id)?.is_some_and(|token| token.run_id.is_some()) {
        db.revoke_token(&run.token_id)?;
    }
    db.set_run_status(
        run_id,
        if run.status == RunStatus::Cancelling { RunStatus::Cancelled } else { status },
        exit_code,
    )
}
