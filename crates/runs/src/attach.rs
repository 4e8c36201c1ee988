//! Runs that Sidebench did not start: their beginning, their tokens and their end.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, Result};
use sidebench_process::Process;
use sidebench_store::{
    Author, Db, NewRun, NewToken, ProcessId, Run, RunId, RunKind, RunReason, Scope, Store, Token, TokenKind,
    WorkspaceId, random_hex,
};

use crate::CommandWorktree;
use crate::state::{Step, advance, change, enqueue, start};

/// A program that executes on this machine may have `host`.
pub const ATTACHED_SCOPES: &[Scope] = &[Scope::Read, Scope::Edit, Scope::Host];
const REMOTE_SCOPES: &[Scope] = &[Scope::Read, Scope::Edit];
/// The system derives a process's start from the time of boot, which moves a little when the clock is set.
const START_DRIFT_S: u64 = 2;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Attached {
    pub run_id: RunId,
    /// The run's own token, confined to its workspace. It is shown only here.
    pub token: String,
    /// The process was started by an agent that is a run already. That run is not the caller's to detach.
    pub joined: bool,
    /// For `sidebench exec`: where the tracer that it asked for is to report. Null if there is to be none.
    pub trace_socket: Option<PathBuf>,
    /// If `executor` asked for one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worktree: Option<CommandWorktree>,
}

/// What is attaching, and how to find the run that it may be part of.
pub enum Joining {
    Unknown,
    /// A command, with its ancestors. While it lives, writes that nobody announced are inferred to be its run's.
    Command(Vec<Process>),
    Agent(Vec<Process>),
    /// A command in a connected agent's sandbox, where its ancestors cannot be seen.
    Within(RunId),
}

pub fn attach(store: &Store, workspace: WorkspaceId, name: &str, joining: &Joining) -> Result<Attached> {
    let (kind, lineage) = match joining {
        Joining::Unknown | Joining::Within(_) => (RunKind::Attached, &[][..]),
        Joining::Command(lineage) => (RunKind::Command, &lineage[..]),
        Joining::Agent(lineage) => (RunKind::Attached, &lineage[..]),
    };
    let token_id = random_hex::<8>()?;
    store.write(|db| {
        let enclosing = match joining {
            Joining::Within(run_id) => db.run(run_id)?,
            _ => enclosing_runs(db, Some(workspace), lineage)?.into_iter().next(),
        };
        let joined = enclosing.is_some();
        let mut run =
            enclosing.map_or_else(|| new_run(db, workspace, &token_id, kind, name, lineage.first()), Ok)?;
        // An agent's MCP connection may open between its prompts, and its hooks say when it is at work.
        if !joined || !matches!(joining, Joining::Agent(_)) {
            ensure_running(db, &mut run)?;
        }
        let token = db.issue_token(&token_of(&run, &token_id))?;
        Ok(Attached { run_id: run.id, token, joined, trace_socket: None, worktree: None })
    })
}

pub(crate) fn token_of<'a>(run: &'a Run, id: &'a str) -> NewToken<'a> {
    NewToken {
        id,
        name: run.name(),
        kind: TokenKind::Agent,
        scopes: if run.is_remote() { REMOTE_SCOPES } else { ATTACHED_SCOPES },
        confinement: Some(run.work_workspace()),
        run_id: Some(&run.id),
    }
}

pub(crate) fn new_run(
    db: &Db,
    workspace: WorkspaceId,
    token_id: &str,
    kind: RunKind,
    title: &str,
    process: Option<&Process>,
) -> Result<Run> {
    new_run_with_id(db, &random_hex::<8>()?.into(), workspace, token_id, kind, title, process)
}

pub(crate) fn new_run_with_id(
    db: &Db,
    id: &RunId,
    workspace: WorkspaceId,
    token_id: &str,
    kind: RunKind,
    title: &str,
    process: Option<&Process>,
) -> Result<Run> {
    let run = db.add_run(&NewRun { id, workspace, token_id, kind, title, idempotency_key: None })?;
    Ok(Run { process: process.map(identify), ..run })
}

/// Gives a run that is between invocations a new one, whose prompt is not known.
pub(crate) fn ensure_running(db: &Db, run: &mut Run) -> Result<()> {
    if run.status.has_ended() {
        enqueue(db, run, None, &[])?;
        start(db, run)?;
        db.save_run(run)?;
    }
    Ok(())
}

pub(crate) fn identify(process: &Process) -> ProcessId {
    ProcessId { pid: process.pid, started: process.started }
}

pub(crate) fn is_run_of(run: &Run, process: &Process) -> bool {
    run.process
        .is_some_and(|own| own.pid == process.pid && own.started.abs_diff(process.started) <= START_DRIFT_S)
}

pub(crate) fn process_lives(run: &Run) -> bool {
    run.process
        .and_then(|own| sidebench_process::find(own.pid))
        .is_some_and(|process| is_run_of(run, &process))
}

/// The runs of the nearest agent or command in a lineage, those at work first. A connected agent has one for each of
/// its conversations, between their prompts too.
pub(crate) fn enclosing_runs(
    db: &Db,
    workspace: Option<WorkspaceId>,
    lineage: &[Process],
) -> Result<Vec<Run>> {
    for process in lineage {
        let encloses = |run: &Run| match run.kind {
            _ if workspace.is_some_and(|id| run.work_workspace() != id) || !is_run_of(run, process) => false,
            RunKind::Connected | RunKind::Proxied => true,
            RunKind::Launched | RunKind::Command => !run.status.has_ended(),
            RunKind::Attached => false,
        };
        let mut runs = db.runs_of_pid(process.pid)?;
        runs.retain(encloses);
        runs.sort_by_key(|run| run.status.has_ended());
        if !runs.is_empty() {
            return Ok(runs);
        }
    }
    Ok(vec![])
}

/// Ends a run, and its own tokens with it. Ending it again changes nothing.
pub fn detach(store: &Store, run: &Run, exit_code: Option<i32>) -> Result<()> {
    if run.kind == RunKind::Launched {
        return Err(Error::new(Code::RunActive, "a launched run cannot be detached", "Use runs::cancel.")
            .for_people("Cancel it."));
    }
    let failure = exit_code.filter(|code| *code != 0);
    let reason =
        failure.map(|code| RunReason::new("exit_status", format!("The command exited with status {code}.")));
    end(store, run, exit_code, reason)
}

/// Revokes a token, and ends the runs that it started, unless they were launched.
pub fn revoke(db: &Db, token_id: &str) -> Result<()> {
    for mut run in
        db.live_runs()?.into_iter().filter(|run| run.token_id == token_id && run.kind != RunKind::Launched)
    {
        advance(db, &mut run, Step::Finish)?;
        db.save_run(&run)?;
    }
    db.revoke_token(token_id)
}

/// The author of a token's writes. An agent's token that is no run's own gets one run in each workspace.
pub fn author(store: &Store, token: &Token, workspace: WorkspaceId) -> Result<Author> {
    match (token.kind, &token.run_id) {
        (TokenKind::Person, _) => Ok(Author::person(&token.name)),
        (TokenKind::Agent, Some(run_id)) => store.read(|db| Ok(db.stored_run(run_id)?.author())),
        (TokenKind::Agent, None) => store.write(|db| {
            let live = db
                .live_runs()?
                .into_iter()
                .find(|run| (&run.token_id, run.workspace) == (&token.id, workspace));
            let mut run = live.map_or_else(
                || new_run(db, workspace, &token.id, RunKind::Attached, &token.name, None),
                Ok,
            )?;
            ensure_running(db, &mut run).map(|()| run.author())
        }),
    }
}

/// Ends the runs whose process went without saying so.
pub(crate) fn end_runs_without_process(store: &Store) -> Result<()> {
    let has_departed =
        |run: &&Run| run.kind != RunKind::Launched && run.process.is_some() && !process_lives(run);
    for run in store.read(|db| db.live_runs())?.iter().filter(has_departed) {
        let why = match run.kind {
            RunKind::Command => Some("The command was killed before it could report."),
            RunKind::Proxied => Some("The editor ended the agent in the middle of its work."),
            _ => None,
        };
        end(store, run, None, why.map(|why| RunReason::new("killed", why)))?;
    }
    Ok(())
}

fn end(store: &Store, run: &Run, exit_code: Option<i32>, failure: Option<RunReason>) -> Result<()> {
    if run.status.has_ended() {
        return Ok(());
    }
    change(store, &run.id, |db, run| {
        if advance(db, run, if failure.is_some() { Step::Fail } else { Step::Finish })? {
            (run.exit_code, run.reason) = (exit_code, run.reason.take().or(failure));
        }
        Ok(())
    })
}
