//! How to start one of the home's or the built-in agents, worked out from the files alone, with no daemon.

use std::path::Path;

use sidebench_error::{Error, Result};
use sidebench_executors::Environment;
use sidebench_store::DefinitionKind;

use super::builtin_agents::BUILTIN_AGENTS;
use super::folder::{Listing, list, look};
use super::{Agent, AgentFile, normal_name};

pub struct AgentCommand {
    pub name: String,
    /// Never empty.
    pub words: Vec<String>,
    pub env: Environment,
    pub may_be_traced: bool,
    /// The command that installs it.
    pub install: Option<String>,
}

/// `None` if no agent has this name.
pub fn agent_command(home: &Path, name: &str) -> Result<Option<AgentCommand>> {
    let name = normal_name(name);
    let agent = resolve(&name, list(&home.join("agents"), DefinitionKind::Agent)?)?;
    Ok(agent.map(|Agent { command, env, trace, install, .. }| AgentCommand {
        name,
        words: command,
        env,
        may_be_traced: trace != Some(false),
        install,
    }))
}

fn resolve(name: &str, mut files: Listing) -> Result<Option<Agent>> {
    let Some((path, content)) = look(name, &files, None)? else {
        return Ok(BUILTIN_AGENTS.iter().find(|builtin| builtin.name == name).map(Into::into));
    };
    let in_file = |error: Error| Error { message: format!("{}, {}", path.display(), error.message), ..error };
    let file = AgentFile::parse(&content).map_err(in_file)?;
    // A file may extend the built-in agent of its own name.
    files.remove(name);
    let Some(parent) = &file.extends else { return Ok(Some(file.onto(Agent::default()))) };
    let why = format!("it extends {parent:?}, which does not exist or extends it");
    let parent = resolve(&normal_name(parent), files)?
        .ok_or_else(|| in_file(Error::invalid(why, "Mend the file.")))?;
    Ok(Some(file.onto(parent)))
}
