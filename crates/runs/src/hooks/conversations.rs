//! Finds the run that a hook is about. Each conversation is one, also when a process holds several.

use sidebench_error::{Error, Result};
use sidebench_process::Process;
use sidebench_store::{Db, Run, RunKind, Token, WorkspaceId, random_hex};
use sidebench_workspace::Workspace;

use super::{HookEvent, HookRequest};
use crate::Runs;
use crate::attach::{enclosing_runs, ensure_running, identify, is_run_of, new_run, process_lives};

impl Runs {
    /// A conversation that is no run yet becomes one, unless it is only stopping.
    pub(super) fn run_of_hook(
        &self,
        token: &Token,
        workspace: &Workspace,
        request: &HookRequest,
    ) -> Result<Option<Run>> {
        if let Some(run_id) = &token.run_id {
            return self
                .store
                .read(|db| db.run(run_id))?
                .map(|run| self.with_session(run, request))
                .transpose();
        }
        let lineage = request.pid.map(sidebench_process::lineage).unwrap_or_default();
        let process = lineage.first().ok_or_else(|| {
            Error::invalid("pid is not a living process", "Send the agent's process id.").only_for_programs()
        })?;
        let known = |db: &Db| known_run(db, workspace.id(), &lineage, request);
        if let Some(run) = self.store.read(|db| known(db))? {
            return self.with_session(run, request).map(Some);
        }
        if request.event == HookEvent::Stop
            && self.store.read(|db| attached_run(db, workspace.id(), process))?.is_none()
        {
            return Ok(None);
        }
        // Before the first scan has ended, the agent's first write to a file could not be undone.
        workspace.recorder().await_baseline();
        self.store.write(|db| match known(db)? {
            None => connect(db, workspace.id(), process, request).map(Some),
            run => Ok(run),
        })
    }

    /// The first conversation that a run's hooks name is its main one. A launched run has its own from its agent.
    fn with_session(&self, run: Run, request: &HookRequest) -> Result<Run> {
        if run.session_id.is_some() || request.session_id.is_none() || run.kind == RunKind::Launched {
            return Ok(run);
        }
        crate::state::change(&self.store, &run.id, |_, run| {
            run.session_id = run.session_id.take().or(request.session_id.clone());
            Ok(run.clone())
        })
    }
}

fn known_run(
    db: &Db,
    workspace: WorkspaceId,
    lineage: &[Process],
    request: &HookRequest,
) -> Result<Option<Run>> {
    let is_meant = |run: &Run| {
        run.kind != RunKind::Connected
            || run
                .session_id
                .as_ref()
                .zip(request.session_id.as_ref())
                .is_none_or(|(own, named)| own == named)
    };
    let runs = enclosing_runs(db, Some(workspace), lineage)?;
    // A subagent's subagent names its parent, and not the conversation.
    let fallback = runs.first().filter(|_| request.subagent_id.is_some());
    let named = runs.iter().find(|run| run.session_id.is_some() && run.session_id == request.session_id);
    Ok(named.or(runs.iter().find(|run| is_meant(run))).or(fallback).cloned())
}

/// The run that the agent's MCP connection has attached, before any hook.
fn attached_run(db: &Db, workspace: WorkspaceId, process: &Process) -> Result<Option<Run>> {
    let is_attached = |run: &Run| {
        (run.kind, run.workspace) == (RunKind::Attached, workspace)
            && is_run_of(run, process)
            && !run.status.has_ended()
    };
    Ok(db.runs_of_pid(process.pid)?.into_iter().find(is_attached))
}

/// The run of a conversation that an earlier process held.
fn resumed_run(db: &Db, workspace: WorkspaceId, request: &HookRequest) -> Result<Option<Run>> {
    let Some(session_id) = &request.session_id else { return Ok(None) };
    let is_resumed = |run: &Run| {
        (run.kind, run.workspace) == (RunKind::Connected, workspace)
            && run.agent.as_ref() == Some(&request.agent)
            && !process_lives(run)
    };
    Ok(db.runs_of_session(session_id)?.into_iter().find(is_resumed))
}

fn connect(db: &Db, workspace: WorkspaceId, process: &Process, request: &HookRequest) -> Result<Run> {
    let attached = attached_run(db, workspace, process)?;
    if let Some(mut run) = resumed_run(db, workspace, request)? {
        // Its MCP connection joins the conversation's run once it finds its own ended.
        if let Some(attached) = attached {
            crate::attach::revoke(db, &attached.token_id)?;
        }
        run.process = Some(identify(process));
        return db.save_run(&run).map(|()| run);
    }
    let mut run = match attached {
        Some(run) => run,
        None => {
            new_run(db, workspace, &random_hex::<8>()?, RunKind::Connected, &request.agent, Some(process))?
        }
    };
    (run.kind, run.agent, run.title) =
        (RunKind::Connected, Some(request.agent.clone()), request.agent.clone());
    run.session_id.clone_from(&request.session_id);
    ensure_running(db, &mut run)?;
    db.save_run(&run).map(|()| run)
}
