//! `daemon::…`

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use sidebench_error::Result;
use sidebench_search::IndexStatus;
use sidebench_store::Scope::{Admin, Read};
use sidebench_store::Settings;
use sidebench_workspace::Workspace;

use super::Nothing;
use crate::api::{Call, Operation};

pub(super) fn all() -> Vec<Operation> {
    vec![
        Operation::new("daemon::status", Read, status)
            .about("The version, the settings in force, and the state of each workspace."),
        Operation::new("daemon::stop", Admin, stop).about("Stops the daemon cleanly, as SIGTERM does."),
    ]
}

static SYSTEM_OBSTACLE: std::sync::LazyLock<Option<String>> =
    std::sync::LazyLock::new(sidebench_trace::obstacle);

#[derive(Serialize, JsonSchema)]
struct DaemonStatus {
    version: &'static str,
    pid: u32,
    home: String,
    settings: Settings,
    /// Why `config.toml` is not in force, with the line, if it is not.
    settings_error: Option<String>,
    /// Why the runs that are launched on this machine are not traced, if they are not.
    trace_obstacle: Option<String>,
    workspaces: Vec<WorkspaceStatus>,
}

#[derive(Serialize, JsonSchema)]
struct WorkspaceStatus {
    #[serde(flatten)]
    recording: sidebench_workspace::WorkspaceStatus,
    #[serde(flatten)]
    search: IndexStatus,
}

#[derive(Serialize, JsonSchema)]
struct Stopping {
    pid: u32,
}

fn status(call: Call, _: Nothing) -> Result<DaemonStatus> {
    let store = &call.daemon.store;
    let status_of = |workspace: &Arc<Workspace>| WorkspaceStatus {
        recording: workspace.status(),
        search: call.daemon.indexes.of(workspace).status(),
    };
    Ok(DaemonStatus {
        version: crate::VERSION,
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
