//! What agents have declared that they can do.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;

use crate::db::Json;
use crate::{Choice, Db, Event, RunId, WorkspaceId};

/// Values for an agent's options. A key is an option's `id` or its `category`.
pub type Options = BTreeMap<String, String>;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Abilities {
    /// `runs::resume` with `steer` reaches its turn.
    pub steering: bool,
    /// Its prompts can have images.
    pub images: bool,
    pub options: Vec<AgentOption>,
    pub commands: Vec<AgentCommand>,
}

/// A setting of a conversation, such as its model.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct AgentOption {
    pub id: String,
    pub name: String,
    /// `model`, `mode` or `effort`, if it is one of those.
    pub category: Option<String>,
    /// The one that is in force.
    pub value: String,
    pub choices: Vec<Choice>,
}

/// A prompt that starts with a slash and `name` runs it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct AgentCommand {
    pub name: String,
    pub description: String,
    /// What may follow the name.
    pub hint: Option<String>,
}

/// A run's agent has declared something new. `runs::abilities` gives it.
#[derive(Debug, Serialize, JsonSchema)]
pub struct AbilitiesUpdated {
    /// Null if the agent was started only to ask.
    pub run_id: Option<RunId>,
    pub agent: String,
}

impl Event for AbilitiesUpdated {
    const TYPE: &str = "runs::abilities::updated";
}

impl AgentOption {
    /// The option with this id, or else of this category.
    pub fn find<'a>(options: &'a [Self], key: &str) -> Option<&'a Self> {
        let by_id = options.iter().find(|option| option.id == key);
        by_id.or_else(|| options.iter().find(|option| option.category.as_deref() == Some(key)))
    }
}

impl Db<'_> {
    pub fn save_abilities(
        &self,
        workspace: WorkspaceId,
        agent: &str,
        run_id: Option<&RunId>,
        abilities: &Abilities,
    ) -> Result<()> {
        self.execute(
            "REPLACE INTO abilities (workspace_id, agent, run_id, declared) VALUES (?1, ?2, coalesce(?3, ''), ?4)",
            (workspace, agent, run_id, Json(abilities)),
        )?;
        self.emit(Some(workspace), run_id, &AbilitiesUpdated { run_id: run_id.cloned(), agent: agent.into() })
    }

    pub fn abilities_in_run(&self, run_id: &RunId, agent: &str) -> Result<Option<Abilities>> {
        let sql = "SELECT declared FROM abilities WHERE run_id = ?1 AND agent = ?2";
        self.optional(sql, (run_id, agent), |row| Ok(row.get::<_, Json<_>>(0)?.0))
    }

    /// What the agent last declared in this workspace. Failing that, in another, whose commands do not hold here.
    pub fn newest_abilities(&self, workspace: WorkspaceId, agent: &str) -> Result<Option<Abilities>> {
        self.optional(
            "SELECT iif(workspace_id = ?1, declared, json_replace(declared, '$.commands', json('[]'))) FROM abilities
             WHERE agent = ?2 ORDER BY workspace_id = ?1 DESC, rowid DESC LIMIT 1",
            (workspace, agent),
            |row| Ok(row.get::<_, Json<_>>(0)?.0),
        )
    }
}
