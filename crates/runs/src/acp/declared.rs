//! What an agent says about itself: its options, its commands and its work in the background.

use serde_json::Value;
use sidebench_store::{AgentCommand, AgentOption, Choice};

/// Each replaces what the agent has said of the same thing.
pub(crate) enum Declared {
    Options(Vec<AgentOption>),
    Mode(String),
    Commands(Vec<AgentCommand>),
    Background(Vec<String>),
}

impl Declared {
    pub(super) fn in_update(update: &Value) -> Option<Self> {
        Some(match update["sessionUpdate"].as_str()? {
            "config_option_update" => Self::Options(options(&update["configOptions"])),
            "current_mode_update" => Self::Mode(text(&update["currentModeId"])?),
            "available_commands_update" => {
                Self::Commands(items(&update["availableCommands"]).iter().filter_map(command).collect())
            }
            _ => return None,
        })
    }

    /// Claude's tasks, without those that it has started for its own housekeeping.
    pub(super) fn claudes_tasks(tasks: &Value) -> Self {
        let own = items(tasks).iter().filter(|task| task["ambient"] != true);
        Self::Background(own.map(|task| text(&task["description"]).unwrap_or("a task".into())).collect())
    }
}

pub(super) fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(Into::into)
}

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The choices in a list whose entries have their value and their name under these keys.
pub(super) fn choices(list: &Value, value_key: &str, name_key: &str) -> Vec<Choice> {
    let mut all = Vec::new();
    for entry in items(list) {
        match entry[value_key].as_str() {
            Some(value) => all.push(Choice {
                value: value.into(),
                name: text(&entry[name_key]).unwrap_or(value.into()),
                description: text(&entry["description"]),
            }),
            // An entry may be a group.
            None => all.extend(choices(&entry["options"], value_key, name_key)),
        }
    }
    all
}

pub(super) fn options(list: &Value) -> Vec<AgentOption> {
    items(list).iter().filter_map(option).collect()
}

fn option(option: &Value) -> Option<AgentOption> {
    let id = text(&option["id"])?;
    let category = match option["category"].as_str() {
        Some("thought_level") => Some("effort"),
        category => category.filter(|category| ["model", "mode"].contains(category)),
    };
    Some(AgentOption {
        name: text(&option["name"]).unwrap_or(id.clone()),
        id,
        category: category.map(Into::into),
        value: option["currentValue"].as_str()?.into(),
        choices: choices(&option["options"], "value", "name"),
    })
}

fn command(command: &Value) -> Option<AgentCommand> {
    Some(AgentCommand {
        name: text(&command["name"])?,
        description: text(&command["description"]).unwrap_or_default(),
        hint: text(&command["input"]["hint"]),
    })
}
