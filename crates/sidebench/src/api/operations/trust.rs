//! `trust::…`

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Error, IoContext, Result};
use sidebench_store::Scope::{Admin, Read};
use sidebench_store::{Event, Trust};
use sidebench_workspace::Extent;

use super::Nothing;
use crate::api::context::Anywhere;
use crate::api::{Call, Endpoint, Operation};

pub(crate) const GRANT: Endpoint<Folder, Trusted> = Endpoint::new("trust::grant");
pub(crate) const REVOKE: Endpoint<Folder, Trusted> = Endpoint::new("trust::revoke");
pub(crate) const LIST: Endpoint<Nothing, TrustedWorkspaces> = Endpoint::new("trust::list");

pub(super) fn all() -> Vec<Operation> {
    vec![
        Operation::new(GRANT, Admin, grant).about(
            "Lets agents be launched in a workspace, and approves its own definitions as they are now.",
        ),
        Operation::new(REVOKE, Admin, revoke)
            .about("Takes that back. Runs that are at work go on, but nothing more starts."),
        Operation::new(LIST, Read, list).about("Lists the trusted workspaces."),
    ]
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Folder {
    /// The absolute path of a workspace, which need not be open.
    pub(crate) root: String,
}

/// Whether a workspace is trusted. It is also the event for each grant and revocation in an open one.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Trusted {
    /// In its canonical form.
    pub(crate) root: String,
    pub(crate) trusted: bool,
}

impl Event for Trusted {
    const TYPE: &str = "trust::updated";
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct TrustedWorkspaces {
    pub(crate) workspaces: Vec<Trust>,
}

fn grant(call: Call, Folder { root }: Folder) -> Result<Trusted> {
    set(&call, Trusted { root: canonical(&call, &root)?, trusted: true })
}

fn revoke(call: Call, Folder { root }: Folder) -> Result<Trusted> {
    // A folder that is gone can still be named as it is listed.
    let is_listed = listed(&call)?.iter().any(|trust| trust.root == root);
    let root = if is_listed { root } else { canonical(&call, &root)? };
    set(&call, Trusted { root, trusted: false })
}

fn set(call: &Call, now: Trusted) -> Result<Trusted> {
    let open = call.daemon.workspaces.all().into_iter().find(|workspace| workspace.root() == now.root);
    call.daemon.store.write(|db| {
        if now.trusted { db.grant_trust(&now.root) } else { db.revoke_trust(&now.root) }?;
        open.map_or(Ok(()), |workspace| db.emit(Some(workspace.id()), None, &now))
    })?;
    Ok(now)
}

fn list(Anywhere(call): Anywhere, _: Nothing) -> Result<TrustedWorkspaces> {
    Ok(TrustedWorkspaces { workspaces: listed(&call)? })
}

fn listed(call: &Call) -> Result<Vec<Trust>> {
    let mut all = call.daemon.store.read(|db| db.trusted())?;
    all.retain(|trust| call.token.root.as_ref().is_none_or(|own| *own == trust.root));
    Ok(all)
}

/// The open workspace around a folder, or else the folder itself.
fn canonical(call: &Call, root: &str) -> Result<String> {
    if call.token.confinement.is_some() || call.daemon.workspaces.containing(root)?.is_some() {
        let workspace = call.workspace(Some(call.workspace(Some(root))?.main_root()))?;
        // What is approved is what has been written up to now.
        workspace.recorder().catch_up(Extent::Workspace);
        return Ok(workspace.root().into());
    }
    let real = Some(std::fs::canonicalize(root).about(root)?).filter(|real| real.is_dir());
    real.and_then(|real| real.into_os_string().into_string().ok())
        .ok_or_else(|| Error::invalid(format!("{root} is not a folder"), "Name a project's folder."))
}
