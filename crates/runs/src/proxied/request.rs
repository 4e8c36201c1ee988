//! What `sidebench acp` sends, and what it gets back.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sidebench_store::{RunId, Time};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RelayRequest {
    /// The agent's name.
    pub agent: String,
    /// The process that is relaying, beneath which the agent runs.
    pub pid: i32,
    /// What the agent calls the conversation.
    pub session_id: String,
    /// The conversation began in an earlier process, so it goes on as that one's run.
    #[serde(default)]
    pub reopened: bool,
    /// Becomes the run's token while it is at work. At least 32 bytes.
    pub secret: Option<String>,
    /// Why the agent is not traced, if the sender knows.
    pub untraced: Option<String>,
    /// Something that happened before these events was never sent.
    #[serde(default)]
    pub after_gap: bool,
    /// In order. With none, it only asks whether the run is being cancelled.
    pub events: Vec<Relayed>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Relayed {
    pub at: Time,
    #[serde(flatten)]
    pub what: Happening,
}

/// Each `params`, `result` and `error` is as the Agent Client Protocol has it.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Happening {
    Prompt {
        text: String,
        /// The prompt is being held, so that `news` can be added to it.
        takes_news: bool,
    },
    /// A `session/update`.
    Update { params: Value },
    /// A `session/request_permission` is on its way to the editor.
    Asked { params: Value },
    /// Its answer is being held.
    Answered { params: Value, option_id: Option<String> },
    /// The agent has taken this prompt into its turn.
    Steered { text: String },
    /// An `elicitation/create` has had its answer.
    Replied { params: Value, result: Value },
    /// The editor has given the agent a file's text.
    Read { path: String, content: String },
    /// A request that the editor write a file is being held.
    Writing { id: String, path: String, content: String },
    /// A request that the editor run a command is being held.
    Starting { id: String, command: String, cwd: Option<PathBuf> },
    /// That write or command is over.
    Done { id: String, failed: bool },
    /// The answer to the prompt.
    Stopped { result: Value, error: Option<Value> },
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct RelayAnswer {
    /// Null until the conversation has had a prompt.
    pub run_id: Option<RunId>,
    /// What the agent is to be told with the prompt.
    pub news: Option<String>,
    /// The person has asked for the run to stop.
    pub cancelling: bool,
}
