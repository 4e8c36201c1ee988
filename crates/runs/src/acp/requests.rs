//! What Sidebench asks of an agent, and what it takes from the answers.

use agent_client_protocol_schema::v1 as acp;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::evidence::texts_in;

const MAX_ERROR_BYTES: usize = 1000;

#[derive(Clone)]
pub(crate) struct Request {
    pub(super) method: &'static str,
    pub(super) params: Value,
}

/// Why a prompt's work ended.
pub(crate) enum Stopped {
    Done,
    Cancelled,
    Short { code: &'static str, why: &'static str },
}

impl Request {
    /// No file system or terminal is offered: agents write to the disk themselves whatever a client offers.
    /// Codex reports its subagents' tool calls only to a client that asks for them.
    pub(crate) fn initialize(takes_questions: bool) -> Self {
        let client = json!({ "name": "sidebench", "version": env!("CARGO_PKG_VERSION") });
        let mut capabilities = json!({ "subagents": {}, "auth": { "terminal": true } });
        if takes_questions {
            capabilities["elicitation"] = json!({ "form": {} });
        }
        Self {
            method: "initialize",
            params: json!({ "protocolVersion": 1, "clientCapabilities": capabilities, "clientInfo": client }),
        }
    }
}

/// Whether the answer to steering says that the agent has taken the prompt.
pub(crate) fn was_steered(answer: &Value) -> bool {
    matches!(answer["outcome"].as_str(), Some("injected" | "startedNewTurn"))
}

impl Stopped {
    pub(crate) fn parse(answer: Value) -> Self {
        let short = |code, why| Self::Short { code, why };
        match serde_json::from_value(answer).map(|answer: acp::PromptResponse| answer.stop_reason) {
            Ok(acp::StopReason::Cancelled) => Self::Cancelled,
            Ok(acp::StopReason::MaxTokens) => short("max_tokens", "ran out of tokens"),
            Ok(acp::StopReason::MaxTurnRequests) => short("max_turns", "reached its limit of turns"),
            Ok(acp::StopReason::Refusal) => short("refused", "refused to go on"),
            _ => Self::Done,
        }
    }
}

impl RpcError {
    pub(crate) fn needs_login(&self) -> bool {
        acp::ErrorCode::from(self.code) == acp::ErrorCode::AuthRequired
    }

    pub(crate) fn describe(&self) -> String {
        let text = [vec![self.message.clone()], texts_in(&self.data)].concat().join(": ");
        text[..text.floor_char_boundary(MAX_ERROR_BYTES)].trim_end_matches('.').into()
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct RpcError {
    pub(super) code: i32,
    pub(super) message: String,
    pub(super) data: Value,
}
