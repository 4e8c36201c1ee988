//! `runs::…`

use schemars::JsonSchema;
use serde::Deserialize;
use sidebench_store::Scope::Launch;

use super::checked_name;
use crate::api::context::InWorkspace;
use crate::api::{Call, Operation};

pub(super) fn all() -> Vec<Operation> {
    vec![
        Operation::new("runs::attach", Launch, |at: InWorkspace, Attach { name }| {
            sidebench_runs::attach(&at.call.daemon.store, at.workspace.id(), checked_name(&name)?)
        })
        .about("Makes an outside program an author: starts a run, and gives it a token for one workspace."),
        Operation::new("runs::detach", Launch, |call: Call, Detach { run_id }| {
            sidebench_runs::detach(&call.daemon.store, &run_id, call.token.confinement)
        })
        .about("Ends an attached run, and its token with it."),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Attach {
    /// The run's title, shown as the author of its changes.
    name: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Detach {
    run_id: String,
}
