//! `companion::…`

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_companion::{Companion, CompanionStatus, ConnectRequest, Connected};
use sidebench_error::Result;
use sidebench_store::Scope::{Admin, Read};
use sidebench_store::{CaptureState, Source};

use super::{Nothing, checked_name};
use crate::api::{Call, Operation};

pub(super) fn all() -> Vec<Operation> {
    vec![
        Operation::new("companion::status", Read, |call: Call, _: Nothing| status(&call)).about(
            "Whether editor activity is being recorded, what was dropped and why, and what is paired.",
        ),
        Operation::new("companion::capture", Admin, |call: Call, SetCapture { state }| {
            companion(&call)?.set_capture(state)?;
            status(&call)
        })
        .about("Switches recording on, pauses it or switches it off. It is off at first."),
        Operation::new("companion::policy", Admin, |call: Call, _: Nothing| companion(&call)?.policy())
            .about("Which apps, workspaces and origins are recorded. At first no app is."),
        Operation::new("companion::set-policy", Admin, |call: Call, change| {
            companion(&call)?.set_policy(change)
        })
        .about("Changes the policy from now on. A part that is left out keeps its value."),
        Operation::new("companion::pair", Admin, |call: Call, Pair { kind, name }| {
            companion(&call)?.pair(kind, checked_name(&name)?)
        })
        .about("Makes a credential for the intake, in place of any with that name. It opens nothing else."),
        Operation::new("companion::unpair", Admin, |call: Call, Unpair { name }| {
            companion(&call)?.unpair(name.trim()).map(|()| Unpaired { name, unpaired: true })
        })
        .about("Revokes a credential, and the token that was handed over with it."),
        Operation::new("companion::install", Admin, |call: Call, request: ConnectRequest| {
            watched(&call, companion(&call)?.install(request, &crate::assets::vsix()?))
        })
        .about("Installs Sidebench's extension in an editor, and then connects it."),
        Operation::new("companion::connect", Admin, |call: Call, request: ConnectRequest| {
            watched(&call, companion(&call)?.connect(request))
        })
        .about(
            "Leaves new credentials for an editor's extension to claim within five minutes. Its old ones go.",
        ),
        Operation::new("companion::observations", Admin, |call: Call, ListObservations { limit }| {
            companion(&call)?.observations(limit.unwrap_or(50))
        })
        .about("Shows the newest rows exactly as they are stored."),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SetCapture {
    state: CaptureState,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Pair {
    /// The `source` that it may send.
    kind: Source,
    name: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Unpair {
    name: String,
}

#[derive(Serialize, JsonSchema)]
struct Unpaired {
    name: String,
    unpaired: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListObservations {
    /// The default is 50, and at most 1,000 are given.
    limit: Option<u32>,
}

/// Consent and credentials reach every workspace.
fn companion(call: &Call) -> Result<&Companion> {
    call.require_unconfined("manage the companion").map(|()| &call.daemon.companion)
}

fn status(call: &Call) -> Result<CompanionStatus> {
    let mut status = call.daemon.companion.status()?;
    if call.token.confinement.is_some() {
        (status.stored, status.dropped, status.unknown_apps, status.pairings) = Default::default();
    }
    Ok(status)
}

fn watched(call: &Call, connected: Result<Connected>) -> Result<Connected> {
    call.daemon.handed_over.notify_one();
    connected
}
