//! The agents that can be launched: built in, or defined in `agents/NAME.md` in the home or a workspace.

mod builtin;
mod definition;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;
use sidebench_error::{Code, Error, Result};
use sidebench_store::Permissions;
use sidebench_workspace::Workspace;

use self::builtin::BUILTINS;
use self::definition::Definition;
use crate::{Environment, trust};

/// A command line that speaks ACP, and a few settings.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Agent {
    pub(crate) description: String,
    /// Never empty.
    pub(crate) command: Vec<String>,
    pub(crate) env: Environment,
    pub(crate) mode: Option<String>,
    pub(crate) model: Option<String>,
    pub(crate) permissions: Option<Permissions>,
    pub(crate) instructions: String,
    /// The command that installs it.
    pub(crate) install: Option<String>,
    /// How to log in.
    pub(crate) login: Option<&'static str>,
}

/// Of two agents with one name, the later source wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AgentSource {
    Builtin,
    Home,
    Workspace,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ListedAgent {
    pub name: String,
    pub description: String,
    pub source: AgentSource,
    /// Whether its program is on the PATH.
    pub installed: bool,
    /// The command that installs it, if that is known.
    pub install: Option<String>,
    /// What a launch defaults to.
    pub permissions: Permissions,
    /// What is wrong with its definition.
    pub error: Option<String>,
}

/// The places in which an agent's name is looked up.
pub struct Catalog<'a> {
    home: &'a Path,
    /// Only if it is trusted.
    workspace: Option<&'a Workspace>,
}

impl Agent {
    /// Its program, on the PATH that it is to get. A relative path starts at `folder`.
    pub(crate) fn program(&self, path: Option<&str>, folder: &Path) -> Option<PathBuf> {
        let path = self
            .env
            .get("PATH")
            .map(String::as_str)
            .or(path)
            .map(Into::into)
            .or_else(|| std::env::var_os("PATH"));
        which::which_in(&self.command[0], path, folder).ok()
    }
}

impl<'a> Catalog<'a> {
    pub fn new(home: &'a Path, workspace: Option<&'a Workspace>) -> Self {
        Self { home, workspace: workspace.filter(|workspace| trust::granted_at(workspace).is_some()) }
    }

    /// A broken definition is listed with its error, and hides no other.
    pub fn list(&self, path: Option<&str>) -> Vec<ListedAgent> {
        let mut sources = BTreeMap::new();
        for source in [AgentSource::Builtin, AgentSource::Home, AgentSource::Workspace] {
            sources.extend(self.names(source).into_iter().map(|name| (name, source)));
        }
        let folder = self.workspace.map_or(self.home, |workspace| Path::new(workspace.root()));
        let describe = |(name, source): (String, _)| {
            let found = self.resolve(&name, &mut BTreeSet::new());
            let agent = found.clone().unwrap_or_default();
            ListedAgent {
                installed: found.is_ok() && agent.program(path, folder).is_some(),
                description: agent.description,
                install: agent.install,
                permissions: agent.permissions.unwrap_or_default(),
                error: found.err().map(|error| error.message),
                name,
                source,
            }
        };
        sources.into_iter().map(describe).collect()
    }

    /// The agent to start. Its definitions in the workspace must be as the person approved them.
    pub(crate) fn approved(&self, name: &str) -> Result<Agent> {
        let mut files = BTreeSet::new();
        let agent = self.resolve(name, &mut files)?;
        let mut own = files.iter().filter(|(source, _)| *source == AgentSource::Workspace);
        own.try_for_each(|(_, file)| {
            self.workspace.map_or(Ok(()), |workspace| trust::require_approved(workspace, file))
        })?;
        Ok(agent)
    }

    /// `used` collects the files that were read. One may extend a lesser agent of its own name.
    fn resolve(&self, name: &str, used: &mut BTreeSet<(AgentSource, PathBuf)>) -> Result<Agent> {
        let wanted = name.trim().to_lowercase();
        for source in [AgentSource::Workspace, AgentSource::Home] {
            let mut named =
                self.files(source).into_iter().filter(|(name, _)| *name == wanted).map(|(_, file)| file);
            let Some(file) = named.next().filter(|file| used.insert((source, file.clone()))) else {
                continue;
            };
            if let Some(twin) = named.next() {
                let message = format!("{} and {} differ only in letter case", file.display(), twin.display());
                return Err(Error::invalid(message, "Rename one of them."));
            }
            return Definition::read(&file)?.into_agent(&file, |parent| self.resolve(parent, used));
        }
        BUILTINS.iter().find(|builtin| builtin.name == wanted).map(Agent::from).ok_or_else(|| {
            let known: BTreeSet<_> = [AgentSource::Builtin, AgentSource::Home, AgentSource::Workspace]
                .into_iter()
                .flat_map(|source| self.names(source))
                .collect();
            Error::new(
                Code::NotFound,
                format!("there is no agent {name:?}"),
                format!("The agents are {}.", Vec::from_iter(known).join(", ")),
            )
        })
    }

    fn names(&self, source: AgentSource) -> Vec<String> {
        match source {
            AgentSource::Builtin => BUILTINS.iter().map(|builtin| builtin.name.into()).collect(),
            _ => self.files(source).into_iter().map(|(name, _)| name).collect(),
        }
    }

    /// Names are in lower case, whatever the file's is.
    fn files(&self, source: AgentSource) -> Vec<(String, PathBuf)> {
        let folder = match source {
            AgentSource::Builtin => None,
            AgentSource::Home => Some(self.home.join("agents")),
            AgentSource::Workspace => self
                .workspace
                .map(|workspace| Path::new(workspace.root()).join(".sidebench/agents"))
                .filter(|folder| !folder.starts_with(self.home)),
        };
        let entries = folder.and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
        let named = |entry: std::fs::DirEntry| {
            let name = entry.file_name().to_str()?.to_lowercase().strip_suffix(".md")?.to_owned();
            (!name.starts_with('.') && entry.path().is_file()).then(|| (name, entry.path()))
        };
        let mut files: Vec<_> = entries.filter_map(named).collect();
        files.sort();
        files
    }
}
