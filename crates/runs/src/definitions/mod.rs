//! Agents, skills and playbooks: built in, or plain files in the home or a workspace's `.sidebench/`.
//!
//! A `folder` is one such folder, and notes each version that it finds there. The `catalog` says which
//! definition a name means, and `editing` holds the operations on them.

mod agent;
mod arguments;
mod builtin_agents;
mod catalog;
mod editing;
mod folder;
mod listing;
mod playbook;
mod renaming;
mod skill;
mod standalone;
mod syntax;

pub(crate) use agent::{Adaptation, Agent, AgentFile};
pub use catalog::Catalog;
pub use editing::{
    CheckDefinition, DefinitionSaved, DefinitionText, DefinitionVersions, DeleteDefinition, GetDefinition,
    NameDefinition, RollBackDefinition, SaveDefinition, VersionWithAuthor, check, delete, get, roll_back,
    save, versions,
};
pub use folder::DefinitionFolder;
pub use listing::{ListedAgent, ListedDefinition, builtin_agents};
pub(crate) use playbook::Playbook;
pub use playbook::{Arguments, ParameterType};
pub use renaming::{RenameDefinition, rename};
use schemars::{Schema, schema_for};
use sidebench_store::DefinitionKind;
pub(crate) use skill::Skill;
pub use standalone::{AgentCommand, agent_command};

/// A name as it is stored and compared, however it was typed.
pub(crate) fn normal_name(typed: &str) -> String {
    typed.trim().to_lowercase()
}

/// The JSON Schema of a playbook, or of the settings at the top of an agent's or a skill's file.
pub fn schema(kind: DefinitionKind) -> Schema {
    match kind {
        DefinitionKind::Agent => schema_for!(AgentFile),
        DefinitionKind::Playbook => schema_for!(Playbook),
        DefinitionKind::Skill => schema_for!(skill::SkillFile),
    }
}
pub(crate) use catalog::LaunchDefaults;
