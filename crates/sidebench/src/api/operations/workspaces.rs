//! `editor::workspace::…`

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, Result};
use sidebench_store::Scope::{Admin, Read};
use sidebench_store::{RunId, RunKind};
use sidebench_workspace::tabs::View;

use super::Nothing;
use crate::api::context::{Anywhere, InWorkspace};
use crate::api::{Call, Effect, Endpoint, Operation};

pub(crate) const OPEN: Endpoint<OpenWorkspace, View> = Endpoint::new("editor::workspace::open");
pub(crate) const LIST: Endpoint<Nothing, Workspaces> = Endpoint::new("editor::workspace::list");

pub(super) fn all() -> Vec<Operation> {
    vec![
        Operation::new(OPEN, Read, open).about(
            "Makes a workspace the caller's default. A folder that is not in an open workspace becomes one, \
             which needs the admin scope too.",
        ),
        Operation::new("editor::workspace::get", Read, |at: InWorkspace, _: Nothing| at.workspace.view())
            .about("Gives the workspace's root, which paths are relative to, and the files that the person has open.")
            .tool(Effect::Reads),
        Operation::new(LIST, Read, list).about("Lists the open workspaces."),
        Operation::new("editor::workspace::close", Admin, close).about("Stops watching a workspace. Its history and tabs are kept."),
    ]
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct OpenWorkspace {
    /// The absolute path of a folder.
    pub(crate) root: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Workspaces {
    pub(crate) workspaces: Vec<ListedWorkspace>,
    /// Those of their runs. Operations take them as `root` too.
    pub(crate) worktrees: Vec<ListedWorktree>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct ListedWorktree {
    pub(crate) root: String,
    pub(crate) run_id: RunId,
    /// The workspace that it is a copy of.
    pub(crate) main_root: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct ListedWorkspace {
    pub(crate) root: String,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct ClosedWorkspace {
    pub(crate) root: String,
    pub(crate) closed: bool,
}

fn open(call: Call, OpenWorkspace { root }: OpenWorkspace) -> Result<View> {
    let workspaces = &call.daemon.workspaces;
    let token = &call.token;
    let out_of_reach = token.root.as_ref().is_some_and(|own| *own != root);
    let workspace = if out_of_reach || workspaces.containing(&root)?.is_some() {
        call.workspace(Some(&root))?
    } else {
        call.require(Admin, "adding a workspace")?;
        call.daemon.open_workspace(&root)?
    };
    if token.active_workspace != Some(workspace.id()) {
        call.daemon.store.write(|db| db.set_active_workspace(&token.id, workspace.id()))?;
    }
    workspace.view()
}

fn list(Anywhere(call): Anywhere, _: Nothing) -> Result<Workspaces> {
    let open = call.workspaces();
    let worktrees = call.daemon.store.read(|db| db.worktrees())?.into_iter().filter_map(|row| {
        let origin = row
            .origin
            .filter(|origin| open.iter().any(|it| [row.id, origin.workspace].contains(&it.id())))?;
        Some(ListedWorktree { root: row.root, run_id: origin.run_id, main_root: origin.root })
    });
    let workspaces = open.iter().map(|workspace| ListedWorkspace { root: workspace.root().into() }).collect();
    Ok(Workspaces { workspaces, worktrees: worktrees.collect() })
}

fn close(InWorkspace { call, workspace }: InWorkspace, _: Nothing) -> Result<ClosedWorkspace> {
    if workspace.origin().is_some() {
        return Err(Error::invalid(
            format!("{} is a run's worktree", workspace.root()),
            "runs::discard removes it.",
        )
        .for_people("Discard the run to remove it."));
    }
    let live = call.daemon.store.read(|db| db.live_runs())?;
    if let Some(run) =
        live.iter().find(|run| (run.kind, run.workspace) == (RunKind::Launched, workspace.id()))
    {
        let message = format!("the run {:?} is at work in this workspace", run.title);
        return Err(Error::new(Code::RunActive, message, "Wait for it to end, or cancel it."));
    }
    call.daemon.executors.stop_editor(workspace.id());
    call.daemon.workspaces.close(&workspace)?;
    Ok(ClosedWorkspace { root: workspace.root().into(), closed: true })
}
