//! `companion::…`

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_companion::{
    Companion, CompanionStatus, ConnectRequest, Connected, Observations, Paired, Policy, PolicyChange,
};
use sidebench_error::Result;
use sidebench_store::Scope::{Admin, Read};
use sidebench_store::{CaptureState, Source};

use super::{Nothing, checked_name};
use crate::api::{Call, Endpoint, Operation};

pub(crate) const STATUS: Endpoint<Nothing, CompanionStatus> = Endpoint::new("companion::status");
pub(crate) const CAPTURE: Endpoint<SetCapture, CompanionStatus> = Endpoint::new("companion::capture");
pub(crate) const POLICY: Endpoint<Nothing, Policy> = Endpoint::new("companion::policy");
pub(crate) const SET_POLICY: Endpoint<PolicyChange, Policy> = Endpoint::new("companion::set-policy");
pub(crate) const PAIR: Endpoint<Pair, Paired> = Endpoint::new("companion::pair");
pub(crate) const UNPAIR: Endpoint<Unpair, Unpaired> = Endpoint::new("companion::unpair");
pub(crate) const INSTALL: Endpoint<ConnectRequest, Connected> = Endpoint::new("companion::install");
pub(crate) const CONNECT: Endpoint<ConnectRequest, Connected> = Endpoint::new("companion::connect");
pub(crate) const OBSERVATIONS: Endpoint<ListObservations, Observations> =
    Endpoint::new("companion::observations");

pub(super) fn all() -> Vec<Operation> {
    vec![
        Operation::new(STATUS, Read, |call: Call, _: Nothing| status(&call)).about(
            "Whether editor activity is being recorded, what was dropped and why, and what is paired.",
        ),
        Operation::new(CAPTURE, Admin, |call: Call, SetCapture { state }| {
            companion(&call)?.set_capture(state)?;
            status(&call)
        })
        .about("Switches recording on, pauses it or switches it off. It is off at first."),
        Operation::new(POLICY, Admin, |call: Call, _: Nothing| companion(&call)?.policy())
            .about("Which apps, workspaces and origins are recorded. At first no app is."),
        Operation::new(SET_POLICY, Admin, |call: Call, change| companion(&call)?.set_policy(change))
            .about("Changes the policy from now on. A part that is left out keeps its value."),
        Operation::new(PAIR, Admin, |call: Call, Pair { kind, name }| {
            companion(&call)?.pair(kind, checked_name(&name)?)
        })
        .about("Makes a credential for the intake, in place of any with that name. It opens nothing else."),
        Operation::new(UNPAIR, Admin, |call: Call, Unpair { name }| {
            companion(&call)?.unpair(name.trim()).map(|()| Unpaired { name, unpaired: true })
        })
        .about("Revokes a credential, and the token that was handed over with it."),
        Operation::new(INSTALL, Admin, |call: Call, request: ConnectRequest| {
            watched(&call, companion(&call)?.install(request, &crate::assets::vsix()?))
        })
        .about("Installs Sidebench's extension in an editor, and then connects it."),
        Operation::new(CONNECT, Admin, |call: Call, request: ConnectRequest| {
            watched(&call, companion(&call)?.connect(request))
        })
        .about(
            "Leaves new credentials for an editor's extension to claim within five minutes. Its old ones go.",
        ),
        Operation::new(OBSERVATIONS, Admin, |call: Call, ListObservations { limit }| {
            companion(&call)?.observations(limit.unwrap_or(50))
        })
        .about("Shows the newest rows exactly as they are stored."),
    ]
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SetCapture {
    pub(crate) state: CaptureState,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pair {
    /// The `source` that it may send.
    pub(crate) kind: Source,
    pub(crate) name: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Unpair {
    pub(crate) name: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Unpaired {
    pub(crate) name: String,
    pub(crate) unpaired: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ListObservations {
    /// The default is 50, and at most 1,000 are given.
    pub(crate) limit: Option<u32>,
}

/// The companion, for an unconfined token only, since consent and credentials reach every workspace.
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
