//! Lists of definitions. A broken one is listed with its error, and hides no other.

use std::collections::HashMap;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;
use sidebench_store::{DefinitionKind, DefinitionRef, DefinitionSource, Permissions};

use sidebench_workspace::trust;

use super::builtin_agents::{BUILTIN_AGENTS, Builtin};
use super::catalog::Found;
use super::playbook::{NamedParameter, Playbook};
use super::{Agent, Catalog, normal_name};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ListedDefinition {
    #[serde(flatten)]
    pub at: DefinitionRef,
    /// Null for one that is built in.
    pub path: Option<String>,
    pub description: String,
    /// What is wrong with it, with its file and line.
    pub error: Option<String>,
    /// An agent or a skill that it names is missing here.
    pub warning: Option<String>,
    /// Why it cannot be used until the person trusts the workspace again, as after an agent has changed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needs_approval: Option<String>,
    /// False if another source wins, or it is in a workspace that is not trusted.
    pub active: bool,
    /// A playbook's.
    pub args: Vec<NamedParameter>,
    /// What a playbook sets as the default for a launch.
    pub permissions: Option<Permissions>,
    #[serde(skip)]
    agent: Option<Agent>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ListedAgent {
    pub name: String,
    pub description: String,
    pub source: DefinitionSource,
    /// Whether its program is on the PATH.
    pub installed: bool,
    /// The command that installs it, if that is known.
    pub install: Option<String>,
    /// What a launch defaults to.
    pub permissions: Permissions,
    /// What is wrong with its definition.
    pub error: Option<String>,
    /// `None` if its definition is broken.
    #[serde(skip)]
    pub program: Option<String>,
}

impl ListedAgent {
    fn new(
        name: String,
        source: DefinitionSource,
        agent: Option<Agent>,
        path: Option<&str>,
        folder: &Path,
    ) -> Self {
        let installed = agent.as_ref().is_some_and(|agent| agent.program(path, folder).is_some());
        let Agent { description, install, permissions, command, .. } = agent.unwrap_or_default();
        Self {
            name,
            description,
            source,
            installed,
            program: command.into_iter().next(),
            install,
            permissions: permissions.unwrap_or_default(),
            error: None,
        }
    }
}

/// What can be told of agents without a daemon.
pub fn builtin_agents() -> Vec<ListedAgent> {
    BUILTIN_AGENTS.iter().map(describe_builtin).collect()
}

fn describe_builtin(builtin: &Builtin) -> ListedAgent {
    ListedAgent::new(
        builtin.name.into(),
        DefinitionSource::Builtin,
        Some(builtin.into()),
        None,
        Path::new("/"),
    )
}

impl Catalog<'_> {
    /// The definitions by name, and within a name from the lowest priority to the highest.
    pub fn list(&mut self, kind: DefinitionKind) -> Result<Vec<ListedDefinition>> {
        let mut all = Vec::new();
        let mut winners = HashMap::new();
        for source in self.sources() {
            for name in self.names(kind, source)? {
                winners.entry(name).or_insert(source);
            }
        }
        for source in [DefinitionSource::Builtin, DefinitionSource::Home, DefinitionSource::Workspace] {
            for name in self.names(kind, source)? {
                let mut listed = ListedDefinition {
                    active: winners.get(&name) == Some(&source),
                    at: DefinitionRef { kind, name, source, version: None },
                    path: None,
                    description: String::new(),
                    error: None,
                    warning: None,
                    needs_approval: None,
                    args: vec![],
                    permissions: None,
                    agent: None,
                };
                let found = self.read(kind, &listed.at.name, source);
                let described =
                    found.and_then(|found| found.map_or(Ok(()), |found| self.describe(&found, &mut listed)));
                all.push(ListedDefinition { error: described.err().map(|error| error.message), ..listed });
            }
        }
        all.sort_by(|a, b| a.at.name.cmp(&b.at.name));
        Ok(all)
    }

    /// This reads the journal, so it is not part of every listing.
    pub fn note_need_of_approval(&self, listed: &mut ListedDefinition) {
        let is_in_use = listed.active && listed.at.source == DefinitionSource::Workspace;
        if let Some((workspace, path)) = self.workspace.zip(listed.path.as_ref()).filter(|_| is_in_use) {
            listed.needs_approval = trust::require_approved(workspace, &[path.into()], |_| false)
                .err()
                .map(|error| error.message);
        }
    }

    /// The agents that can be launched. `path` stands in for this process's PATH.
    pub fn agents(&mut self, path: Option<&str>) -> Result<Vec<ListedAgent>> {
        let folder = self.workspace.map_or(self.store.home(), |workspace| Path::new(workspace.root()));
        let describe = |ListedDefinition { at, error, agent, .. }| ListedAgent {
            error,
            ..ListedAgent::new(at.name, at.source, agent, path, folder)
        };
        Ok(self
            .list(DefinitionKind::Agent)?
            .into_iter()
            .filter(|listed| listed.active)
            .map(describe)
            .collect())
    }

    fn describe(&mut self, found: &Found, listed: &mut ListedDefinition) -> Result<()> {
        listed.at = found.at.clone();
        listed.path = found.path.as_ref().map(|path| path.to_string_lossy().into_owned());
        match found.at.kind {
            DefinitionKind::Agent => {
                let agent = listed.agent.insert(self.extend(found, &mut vec![])?);
                listed.description = agent.description.clone();
                listed.warning = self.missing(agent.skills.iter().map(|name| (DefinitionKind::Skill, name)));
            }
            DefinitionKind::Skill => listed.description = found.skill()?.description,
            DefinitionKind::Playbook => {
                let playbook = found.parse(Playbook::parse)?;
                (listed.permissions, listed.warning) = (playbook.permissions, self.missing(playbook.needs()));
                (listed.args, listed.description) =
                    (playbook.parameters(), playbook.description.unwrap_or_default());
            }
        }
        listed.warning.take_if(|_| !listed.active);
        Ok(())
    }

    fn missing<'n>(&self, mut needs: impl Iterator<Item = (DefinitionKind, &'n String)>) -> Option<String> {
        let exists = |kind, name: &str| {
            self.sources().any(|source| self.listing(kind, source).is_ok_and(|it| it.contains_key(name)))
        };
        let (kind, name) = needs.find(|(kind, name)| !exists(*kind, &normal_name(name)))?;
        Some(format!("it names the {kind} {name:?}, which does not exist"))
    }
}
