//! `runs::…`

use schemars::JsonSchema;
use serde::Deserialize;
use sidebench_error::{Error, Result};
use sidebench_runs::{Attached, RunDetails, RunList};
use sidebench_store::Scope::{Launch, Read};
use sidebench_store::{Run, RunFilter, RunStatus};

use super::checked_name;
use crate::api::context::InWorkspace;
use crate::api::{Call, Operation};

pub(super) fn all() -> Vec<Operation> {
    vec![
        Operation::new("runs::attach", Launch, attach).about(
            "Makes an outside program an author: starts a run, and gives it a token for one workspace.",
        ),
        Operation::new("runs::detach", Launch, detach).about("Ends an attached run, and its token with it."),
        Operation::new("runs::get", Read, get).about("Gives a run, with the files that it read and wrote."),
        Operation::new("runs::list", Read, list).about("Lists runs, newest first."),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Attach {
    /// The run's title, shown as the author of its changes.
    name: String,
    /// For a command that writes straight to disk: while this process lives, such writes are inferred to be
    /// the run's. The answer then waits until the workspace's baseline is complete.
    pid: Option<i32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Detach {
    run_id: String,
    /// Anything but 0 marks the run as failed.
    exit_code: Option<i32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GetRun {
    run_id: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListRuns {
    /// Only this workspace's. The default is all that the token may see.
    root: Option<String>,
    status: Option<RunStatus>,
    /// Only runs that read or wrote this file.
    path: Option<String>,
    /// The `next` of the page before.
    before: Option<String>,
    /// The default is 50.
    limit: Option<u32>,
}

fn attach(InWorkspace { call, workspace }: InWorkspace, Attach { name, pid }: Attach) -> Result<Attached> {
    let name = checked_name(&name)?;
    if let Some(pid) = pid {
        if !sidebench_process::is_alive(pid) {
            return Err(Error::invalid(
                format!("there is no process {pid}"),
                "Give the id of a process on the daemon's machine.",
            ));
        }
        // What was written before is not this run's.
        workspace.await_baseline();
        workspace.catch_up_fully();
    }
    sidebench_runs::attach(&call.daemon.store, workspace.id(), name, pid)
}

fn detach(call: Call, Detach { run_id, exit_code }: Detach) -> Result<RunDetails> {
    let run = caught_up(&call, &run_id)?;
    sidebench_runs::get(&call.daemon.store, sidebench_runs::detach(&call.daemon.store, &run.id, exit_code)?)
}

fn get(call: Call, GetRun { run_id }: GetRun) -> Result<RunDetails> {
    sidebench_runs::get(&call.daemon.store, caught_up(&call, &run_id)?)
}

fn list(call: Call, ListRuns { root, status, path, before, limit }: ListRuns) -> Result<RunList> {
    let workspace =
        (root.is_some() || path.is_some()).then(|| call.workspace(root.as_deref())).transpose()?;
    let path =
        workspace.as_ref().zip(path).map(|(workspace, path)| workspace.recorded_path(&path)).transpose()?;
    workspace
        .clone()
        .map_or_else(|| call.workspaces(), |only| vec![only])
        .iter()
        .for_each(|each| each.catch_up_fully());
    let workspace = workspace.map(|workspace| workspace.id()).or(call.token.confinement);
    let filter = RunFilter { workspace, status, path: path.as_deref(), before: before.as_deref() };
    sidebench_runs::list(&call.daemon.store, &filter, limit.unwrap_or(50))
}

/// A run, with all that its command has written so far recorded.
fn caught_up(call: &Call, run_id: &str) -> Result<Run> {
    let run = sidebench_runs::find(&call.daemon.store, run_id, call.token.confinement)?;
    if let Some(workspace) =
        call.daemon.workspaces.by_id(run.workspace).filter(|_| run.pid.is_some() && run.ended_at.is_none())
    {
        workspace.catch_up_fully();
    }
    Ok(run)
}
