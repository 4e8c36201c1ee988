//! `definitions::…`

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, Result};
use sidebench_runs::definitions::{
    self, Catalog, DefinitionFolder, DefinitionSaved, DefinitionText, DefinitionVersions, DeleteDefinition,
    GetDefinition, ListedDefinition, NameDefinition, RollBackDefinition, SaveDefinition,
};
use sidebench_store::DefinitionKind;
use sidebench_store::Scope::{Launch, Read};
use sidebench_workspace::{Workspace, Writer};

use crate::api::context::{Anywhere, Context, InWorkspace};
use crate::api::{Call, Endpoint, Operation};

pub(crate) const LIST: Endpoint<ListDefinitions, Definitions> = Endpoint::new("definitions::list");
pub(crate) const GET: Endpoint<GetDefinition, DefinitionText> = Endpoint::new("definitions::get");
pub(crate) const SAVE: Endpoint<SaveDefinition, DefinitionSaved> = Endpoint::new("definitions::save");
pub(crate) const VERSIONS: Endpoint<NameDefinition, DefinitionVersions> =
    Endpoint::new("definitions::versions");
pub(crate) const ROLLBACK: Endpoint<RollBackDefinition, DefinitionSaved> =
    Endpoint::new("definitions::rollback");
pub(crate) const DELETE: Endpoint<DeleteDefinition, DefinitionSaved> = Endpoint::new("definitions::delete");

pub(super) fn all() -> Vec<Operation> {
    vec![
        Operation::new(LIST, Read, list)
            .about("Lists the agents, skills and playbooks from every source. A broken one is listed with its error."),
        Operation::new(GET, Read, |at: InFolder, request: GetDefinition| {
            if request.kind == DefinitionKind::Agent && at.call.token.may_be_an_agents() {
                let message = "a run and its embedded editor cannot read an agent's definition, which may hold keys";
                return Err(Error::new(Code::Forbidden, message, "runs::agents lists the agents.").only_for_programs());
            }
            definitions::get(&Catalog::new(&at.call.daemon.store, at.meant().as_deref()), &request, at.workspace.is_none())
        })
        .about("Gives a definition's text, as it is now or in an earlier version."),
        Operation::new("definitions::check", Read, |_: Anywhere, request| definitions::check(&request))
            .about("Says what is wrong with the text of a definition, as a save would. It reads and writes no file."),
        Operation::new(SAVE, Launch, |at: InFolder, request| {
            definitions::save(at.writable()?, &request, &at.call.token.name, || at.writer())
        })
        .about("Checks a definition and writes its file, as a new version."),
        Operation::new(VERSIONS, Read, |at: InFolder, request| definitions::versions(at.folder(), &request))
            .about("Lists a definition's versions, edits by hand included."),
        Operation::new(ROLLBACK, Launch, |at: InFolder, request| {
            definitions::roll_back(at.writable()?, &request, &at.call.token.name, || at.writer())
        })
        .about("Saves an earlier version again, as a new one. It also brings back a deleted definition."),
        Operation::new("definitions::rename", Launch, |at: InFolder, request| {
            definitions::rename(at.writable()?, &request, &at.call.token.name, || at.writer())
        })
        .about("Gives a definition another name. Its earlier versions, and the schedules that name it, keep the old one."),
        Operation::new(DELETE, Launch, |at: InFolder, request| definitions::delete(at.writable()?, &request, || at.writer()))
            .about("Deletes a definition's file. Its versions are kept."),
    ]
}

/// The home's definitions, or with `root` a workspace's.
struct InFolder {
    call: Call,
    workspace: Option<Arc<Workspace>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ListDefinitions {
    pub(crate) kind: Option<DefinitionKind>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Definitions {
    /// By kind and name.
    pub(crate) definitions: Vec<ListedDefinition>,
}

impl Context for InFolder {
    const FIELDS: &[(&str, &str)] = &[(
        "root",
        "A workspace, for the definitions in its `.sidebench/`. Without it, files are written in the home.",
    )];
    const NEEDS_ROOT: bool = false;

    fn new(call: Call, mut fields: Vec<Option<String>>) -> Result<Self> {
        let workspace = fields.pop().flatten().map(|root| call.workspace(Some(&root))).transpose()?;
        Ok(Self { call, workspace })
    }
}

impl InFolder {
    fn folder(&self) -> DefinitionFolder<'_> {
        DefinitionFolder { store: &self.call.daemon.store, workspace: self.workspace.as_deref() }
    }

    /// The workspace that was named, or else the caller's default one, if there is one.
    fn meant(&self) -> Option<Arc<Workspace>> {
        self.workspace.clone().or_else(|| self.call.workspace(None).ok())
    }

    fn writable(&self) -> Result<DefinitionFolder<'_>> {
        if self.workspace.is_none() && self.call.token.confinement.is_some() {
            let message = "the home's definitions reach every workspace, and this token is confined to one";
            return Err(Error::new(Code::Forbidden, message, "Give root, to write in the workspace."));
        }
        Ok(self.folder())
    }

    fn writer(&self) -> Result<Writer> {
        let workspace = self.workspace.clone().map_or_else(|| self.call.workspace(None), Ok)?;
        InWorkspace { call: self.call.clone(), workspace }.writer()
    }
}

fn list(at: InFolder, ListDefinitions { kind }: ListDefinitions) -> Result<Definitions> {
    let workspace = at.meant();
    let mut catalog = Catalog::new(&at.call.daemon.store, workspace.as_deref());
    let kinds = DefinitionKind::ALL.into_iter().filter(|each| kind.is_none_or(|only| only == *each));
    let mut definitions = Vec::new();
    for kind in kinds {
        definitions.extend(catalog.list(kind)?);
    }
    for listed in &mut definitions {
        conceal(&at.call, &mut listed.error);
        catalog.note_need_of_approval(listed);
    }
    Ok(Definitions { definitions })
}

/// An error can quote a definition's `env`, which a run must not read.
pub(super) fn conceal(call: &Call, error: &mut Option<String>) {
    for error in error.iter_mut().filter(|_| call.token.may_be_an_agents()) {
        *error = "it is broken".into();
    }
}
