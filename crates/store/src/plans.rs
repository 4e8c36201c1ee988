//! A playbook as one run follows it: with its arguments filled in, so that later edits to the file do not reach it.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    pub steps: Vec<PlannedStep>,
    /// How many are done.
    pub done: usize,
    pub skills: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum PlannedStep {
    Prompt(AgentPrompt),
    Command {
        title: String,
        argv: Vec<String>,
        env: Vec<(String, String)>,
        on_failure: Option<AgentPrompt>,
        retries: u32,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct AgentPrompt {
    pub agent: String,
    pub prompt: String,
}

impl PlannedStep {
    pub fn agent(&self) -> Option<&str> {
        match self {
            Self::Prompt(prompt) => Some(&prompt.agent),
            Self::Command { on_failure, .. } => on_failure.as_ref().map(|prompt| prompt.agent.as_str()),
        }
    }
}

impl Plan {
    pub fn remaining(&self) -> &[PlannedStep] {
        self.steps.get(self.done..).unwrap_or_default()
    }
}
