//! Which definition a name means: the trusted workspace's, else the home's, else the built-in one.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::rc::Rc;

use sidebench_error::{Code, Error, Result};
use sidebench_store::{DefinitionKind, DefinitionRef, DefinitionSource, Permissions, Plan, Store};
use sidebench_workspace::{Workspace, trust};

use super::agent::AgentFile;
use super::builtin_agents::BUILTIN_AGENTS;
use super::folder::Listing;
use super::playbook::{BUILTIN_PLAYBOOKS, Playbook};
use super::syntax::{fault, line_of};
use super::{Agent, Arguments, DefinitionFolder, Skill, normal_name};

pub struct Catalog<'a> {
    pub(crate) store: &'a Store,
    pub(super) workspace: Option<&'a Workspace>,
    pub(super) is_trusted: bool,
    /// What has been resolved, each with its file.
    used: Vec<(DefinitionRef, Option<PathBuf>)>,
    /// Each folder is read once, however many names are looked up in it.
    listings: RefCell<HashMap<(DefinitionKind, DefinitionSource), Rc<Listing>>>,
}

/// A definition's text, and where it is from.
pub(super) struct Found {
    pub(super) at: DefinitionRef,
    pub(super) path: Option<PathBuf>,
    pub(super) content: String,
}

impl Found {
    /// Puts the file's name in front of what is wrong in it.
    pub(super) fn parse<T>(&self, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        let file = self
            .path
            .as_ref()
            .map_or_else(|| self.at.name.clone(), |path| path.to_string_lossy().into_owned());
        parse(&self.content).map_err(|error| Error { message: format!("{file}, {}", error.message), ..error })
    }

    /// Checks all that can be told from this file alone.
    pub(super) fn validate(&self) -> Result<()> {
        match self.at.kind {
            DefinitionKind::Agent => self.parse(AgentFile::parse).map(drop),
            DefinitionKind::Playbook => self.parse(Playbook::parse).map(drop),
            DefinitionKind::Skill => self.skill().map(drop),
        }
    }

    pub(super) fn skill(&self) -> Result<Skill> {
        self.parse(|text| Skill::parse(&self.at.name, self.path.clone().unwrap_or_default(), text))
    }
}

/// What definitions choose for a launch that does not say.
#[derive(Default)]
pub(crate) struct LaunchDefaults {
    pub(crate) permissions: Option<Permissions>,
    pub(crate) trace: Option<bool>,
}

impl<'a> Catalog<'a> {
    pub fn new(store: &'a Store, workspace: Option<&'a Workspace>) -> Self {
        let is_trusted = workspace.is_some_and(|workspace| trust::granted_at(workspace).is_some());
        Self { store, workspace, is_trusted, used: vec![], listings: RefCell::default() }
    }

    /// A catalog that treats the workspace as trusted, for checking a launch that will happen later.
    pub(crate) fn assuming_trust(self) -> Self {
        Self { is_trusted: true, ..self }
    }

    /// Resolves what a run is about to use. It needs trust, and the workspace's files as the person approved them.
    pub(crate) fn approved<T>(
        workspace: &'a Workspace,
        resolve: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, Vec<DefinitionRef>)> {
        trust::require(workspace)?;
        let mut catalog = Self::new(workspace.store(), Some(workspace));
        let resolved = resolve(&mut catalog)?;
        let own = catalog.used.iter().filter(|(at, _)| at.source == DefinitionSource::Workspace);
        trust::require_approved(
            workspace,
            &Vec::from_iter(own.filter_map(|(_, path)| path.clone())),
            |_| false,
        )?;
        Ok((resolved, catalog.used.into_iter().map(|(at, _)| at).collect()))
    }

    /// An agent, and the skills that it and `more_skills` name.
    pub(crate) fn agent(&mut self, name: &str, more_skills: &[String]) -> Result<(Agent, Vec<Skill>)> {
        let found = self.find(DefinitionKind::Agent, name, &[])?;
        let agent = self.extend(&found, &mut vec![])?;
        let names: BTreeSet<String> =
            agent.skills.iter().chain(more_skills).map(|name| normal_name(name)).collect();
        let skills = names
            .iter()
            .map(|name| self.find(DefinitionKind::Skill, name, &[])?.skill())
            .collect::<Result<_>>()?;
        Ok((agent, skills))
    }

    /// A playbook's plan, and the defaults that it gives a launch.
    pub(crate) fn plan(&mut self, name: &str, arguments: &Arguments) -> Result<(Plan, LaunchDefaults)> {
        let playbook = self.find(DefinitionKind::Playbook, name, &[])?.parse(Playbook::parse)?;
        Ok((
            playbook.plan(arguments)?,
            LaunchDefaults { permissions: playbook.permissions, trace: playbook.trace },
        ))
    }

    /// `chain` holds the files that extend this one. A file may extend an agent of its own name from a source of lower
    /// priority.
    pub(super) fn extend(&mut self, found: &Found, chain: &mut Vec<DefinitionRef>) -> Result<Agent> {
        if let Some(builtin) =
            BUILTIN_AGENTS.iter().find(|it| it.name == found.at.name && found.path.is_none())
        {
            return Ok(builtin.into());
        }
        let file = found.parse(AgentFile::parse)?;
        chain.push(found.at.clone());
        let parent = match file
            .extends
            .as_ref()
            .map(|parent| (parent, self.find(DefinitionKind::Agent, parent, chain)))
        {
            None => Agent::default(),
            Some((parent, Err(error))) if error.code == Code::NotFound => {
                let why = format!("it extends {parent:?}, which does not exist or extends it");
                return found.parse(|text| Err(fault(line_of(text, "extends"), why)));
            }
            Some((_, parent)) => self.extend(&parent?, chain)?,
        };
        Ok(file.onto(parent))
    }

    /// The sources that count, the winning one first.
    pub(super) fn sources(&self) -> impl Iterator<Item = DefinitionSource> + use<> {
        let own = self.is_trusted.then_some(DefinitionSource::Workspace);
        own.into_iter().chain([DefinitionSource::Home, DefinitionSource::Builtin])
    }

    pub(super) fn folder(&self, source: DefinitionSource) -> Option<DefinitionFolder<'a>> {
        match source {
            DefinitionSource::Builtin => None,
            DefinitionSource::Home => Some(DefinitionFolder { store: self.store, workspace: None }),
            DefinitionSource::Workspace => self
                .workspace
                .map(|workspace| DefinitionFolder { store: self.store, workspace: Some(workspace) }),
        }
    }

    pub(super) fn listing(&self, kind: DefinitionKind, source: DefinitionSource) -> Result<Rc<Listing>> {
        if let Some(known) = self.listings.borrow().get(&(kind, source)) {
            return Ok(known.clone());
        }
        let listing = Rc::new(match source {
            DefinitionSource::Builtin => builtins(kind).map(|(name, _)| (name.into(), vec![])).collect(),
            _ => self.folder(source).map(|folder| folder.files(kind)).transpose()?.unwrap_or_default(),
        });
        self.listings.borrow_mut().insert((kind, source), listing.clone());
        Ok(listing)
    }

    pub(super) fn names(&self, kind: DefinitionKind, source: DefinitionSource) -> Result<Vec<String>> {
        Ok(self.listing(kind, source)?.keys().cloned().collect())
    }

    pub(super) fn read(
        &self,
        kind: DefinitionKind,
        name: &str,
        source: DefinitionSource,
    ) -> Result<Option<Found>> {
        let at = |version| DefinitionRef { kind, name: name.into(), source, version };
        if source == DefinitionSource::Builtin {
            return Ok(builtins(kind).find(|(own, _)| *own == name).map(|(_, content)| Found {
                at: at(None),
                path: None,
                content,
            }));
        }
        let filed = self
            .folder(source)
            .map_or(Ok(None), |folder| folder.read_listed(kind, name, &*self.listing(kind, source)?))?;
        Ok(filed.map(|filed| Found {
            at: at(Some(filed.version)),
            path: Some(filed.path),
            content: filed.content,
        }))
    }

    pub(super) fn unknown(&self, kind: DefinitionKind, name: &str) -> Error {
        let mut known = BTreeSet::new();
        for source in self.sources() {
            match self.names(kind, source) {
                Ok(names) => known.extend(names),
                Err(error) => return error,
            }
        }
        let hint = if known.is_empty() {
            format!("Write one with: sidebench {kind} edit NAME")
        } else {
            format!("The {kind}s are {}.", Vec::from_iter(known).join(", "))
        };
        Error::new(Code::NotFound, format!("there is no {kind} {name:?}"), hint)
    }

    fn find(&mut self, kind: DefinitionKind, name: &str, passed_over: &[DefinitionRef]) -> Result<Found> {
        let wanted = normal_name(name);
        for source in self.sources() {
            let Some(found) =
                self.read(kind, &wanted, source)?.filter(|found| !passed_over.contains(&found.at))
            else {
                continue;
            };
            if self.used.iter().all(|(at, _)| *at != found.at) {
                self.used.push((found.at.clone(), found.path.clone()));
            }
            return Ok(found);
        }
        Err(self.unknown(kind, name))
    }
}

/// The built-in definitions, each with a text that would change nothing if it were saved under the same name.
fn builtins(kind: DefinitionKind) -> impl Iterator<Item = (&'static str, String)> {
    let agents = BUILTIN_AGENTS
        .iter()
        .map(|it| (it.name, format!("---\ndescription: {}\nextends: {}\n---\n", it.description, it.name)));
    let playbooks = BUILTIN_PLAYBOOKS.iter().map(|(name, text)| (*name, (*text).to_owned()));
    agents
        .filter(move |_| kind == DefinitionKind::Agent)
        .chain(playbooks.filter(move |_| kind == DefinitionKind::Playbook))
}
