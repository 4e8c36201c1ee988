//! `daemon::…`

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;
use sidebench_search::IndexStatus;
use sidebench_store::Scope::{Admin, Read};
use sidebench_store::Settings;
use sidebench_workspace::Workspace;

use super::Nothing;
use crate::api::{Call, Endpoint, Operation};

pub(crate) const STATUS: Endpoint<Nothing, DaemonStatus> = Endpoint::new("daemon::status");
pub(crate) const STOP: Endpoint<Nothing, Stopping> = Endpoint::new("daemon::stop");

pub(super) fn all() -> Vec<Operation> {
    vec![
        Operation::new(STATUS, Read, status)
            .about("The version, the settings in force, and the state of each workspace."),
        Operation::new(STOP, Admin, stop).about("Stops the daemon cleanly, as SIGTERM does."),
    ]
}

static SYSTEM_OBSTACLE: std::sync::LazyLock<Option<String>> =
    std::sync::LazyLock::new(sidebench_trace::obstacle);

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct DaemonStatus {
    pub(crate) version: String,
    pub(crate) pid: u32,
    pub(crate) home: String,
    pub(crate) settings: Settings,
    /// Why `config.toml` is not in force, with the line, if it is not.
    pub(crate) settings_error: Option<String>,
    /// Why the runs that are launched on this machine are not traced, if they are not.
    pub(crate) trace_obstacle: Option<String>,
    pub(crate) workspaces: Vec<WorkspaceStatus>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct WorkspaceStatus {
    #[serde(flatten)]
    pub(crate) recording: sidebench_workspace::WorkspaceStatus,
    #[serde(flatten)]
    pub(crate) search: IndexStatus,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Stopping {
    pub(crate) pid: u32,
}

fn status(call: Call, _: Nothing) -> Result<DaemonStatus> {
    let store = &call.daemon.store;
    let status_of = |workspace: &Arc<Workspace>| WorkspaceStatus {
        recording: workspace.status(),
        search: call.daemon.indexes.of(workspace).status(),
    };
    Ok(DaemonStatus {
        version: crate::VERSION.into(),
        pid: std::process::id(),
        home: store.home().to_string_lossy().into_owned(),
        settings: Settings::clone(&store.settings()),
        settings_error: store.settings_error(),
        trace_obstacle: call.daemon.runs.trace_obstacle().or_else(|| SYSTEM_OBSTACLE.clone()),
        workspaces: call.workspaces().iter().map(status_of).collect(),
    })
}

fn stop(call: Call, _: Nothing) -> Result<Stopping> {
    call.require_unconfined("stop the daemon")?;
    call.daemon.stop();
    Ok(Stopping { pid: std::process::id() })
}
