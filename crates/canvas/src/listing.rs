//! Lists and describes extensions and their instances.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Error, Result};
use sidebench_store::Token;
use sidebench_workspace::Workspace;

use crate::child::Cancelled;
use crate::contract::{Action, Declaration};
use crate::discovery::{Source, Transport};
use crate::launch::require_approved;
use crate::log::Logs;
use crate::session::Session;
use crate::slot::{Described, SlotState};
use crate::{Canvases, Instance};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "CanvasList")]
pub struct Listing {
    pub extensions: Vec<ListedExtension>,
    /// Oldest first, with those in the worktrees of the workspace's runs.
    pub instances: Vec<Instance>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ListedExtension {
    pub id: String,
    pub folder: String,
    pub source: Source,
    pub transport: Transport,
    /// Whether it may start. One that came with the workspace needs its trust, and again after a run changed it.
    pub trusted: bool,
    /// Why it may not.
    pub untrusted_because: Option<String>,
    pub running: bool,
    /// Why its last process ended, if that was a fault.
    pub problem: Option<Error>,
    /// What it declared when it last ran. `canvas::describe` finds out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub canvases: Option<Vec<Declaration>>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "CanvasActions")]
pub struct Actions {
    pub actions: Vec<OpenAction>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct OpenAction {
    pub instance_id: String,
    pub extension_id: String,
    #[serde(flatten)]
    pub action: Action,
}

impl Canvases {
    pub fn list(&self, token: &Token, workspace: &Arc<Workspace>) -> Result<Listing> {
        let main = self.main_of(workspace)?;
        let extensions = self.places(workspace).all()?.into_iter().map(|extension| {
            let SlotState { session, declared, failure } = self.slot(workspace, &extension.id).now();
            let refusal = require_approved(&main, &extension).err();
            ListedExtension {
                folder: extension.folder.to_string_lossy().into_owned(),
                source: extension.source,
                transport: extension.transport,
                id: extension.id,
                trusted: refusal.is_none(),
                untrusted_because: refusal.map(|error| error.message),
                running: session.is_some(),
                problem: failure,
                canvases: declared.map(|declared| declared.canvases.clone()),
            }
        });
        let instances = self.instances_in(token, Some(workspace)).map(|(_, instance)| instance).collect();
        Ok(Listing { extensions: extensions.collect(), instances })
    }

    /// With no workspace, gives the actions of all instances that the token may see.
    pub fn actions(
        &self,
        token: &Token,
        workspace: Option<&Workspace>,
        instance_id: Option<&str>,
    ) -> Result<Actions> {
        if let Some(id) = instance_id {
            self.instance(token, id)?;
        }
        let mut actions = Vec::new();
        for (session, Instance { instance_id: id, extension_id, canvas_id, opening, .. }) in
            self.instances_in(token, workspace)
        {
            let declared =
                session.child.declared().filter(|_| !opening && instance_id.is_none_or(|only| only == id));
            let canvas = declared.iter().flat_map(|it| &it.canvases).find(|canvas| canvas.id == canvas_id);
            actions.extend(canvas.into_iter().flat_map(|canvas| &canvas.actions).map(|action| OpenAction {
                instance_id: id.clone(),
                extension_id: extension_id.clone(),
                action: action.clone(),
            }));
        }
        Ok(Actions { actions })
    }

    pub fn describe(&self, workspace: &Arc<Workspace>, id: &str, cancelled: Cancelled) -> Result<Described> {
        Ok(self.session(workspace, id, cancelled)?.described())
    }

    pub fn logs(&self, workspace: &Workspace, id: &str) -> Result<Logs> {
        Ok(self.slot(workspace, &self.places(workspace).find(id)?.id).log.all())
    }

    fn instances_in(
        &self,
        token: &Token,
        workspace: Option<&Workspace>,
    ) -> impl Iterator<Item = (Arc<Session>, Instance)> {
        let is_in = move |session: &Session| {
            workspace
                .is_none_or(|workspace| [session.workspace.id(), session.main.id()].contains(&workspace.id()))
                || session.involves(token.run_id.as_ref())
        };
        self.visible_instances(token).into_iter().filter(move |(session, _)| is_in(session))
    }
}
