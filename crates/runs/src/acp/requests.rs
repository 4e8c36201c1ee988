//! What Sidebench asks of an agent, and what it takes from the answers.

use agent_client_protocol_schema::v1 as acp;
use serde::Deserialize;
use serde_json::{Value, json};
use sidebench_executors::Environment;

use crate::evidence::texts_in;

const MAX_ERROR_BYTES: usize = 1000;
pub(super) const SERVER_NAME: &str = "sidebench";

pub(crate) struct Request {
    pub(super) method: &'static str,
    pub(super) params: Value,
}

pub(crate) struct Abilities(acp::AgentCapabilities);

/// How an agent reaches Sidebench's tools.
pub(crate) struct Mcp<'a> {
    /// `None` where no port leads to the daemon.
    pub(crate) url: Option<&'a str>,
    pub(crate) program: &'a str,
    pub(crate) env: &'a Environment,
    pub(crate) token: &'a str,
}

/// A conversation that the agent has open.
pub(crate) struct Session {
    pub(crate) id: String,
    settings: acp::LoadSessionResponse,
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
    pub(crate) fn initialize() -> Self {
        let client = json!({ "name": "sidebench", "version": env!("CARGO_PKG_VERSION") });
        Self {
            method: "initialize",
            params: json!({ "protocolVersion": 1, "clientCapabilities": { "subagents": {} }, "clientInfo": client }),
        }
    }
}

impl Abilities {
    /// Gives `None` if the agent speaks another version of the protocol.
    pub(crate) fn parse(answer: Value) -> Option<Self> {
        let is_spoken = answer["protocolVersion"] == 1;
        let answer: acp::InitializeResponse = serde_json::from_value(answer).ok().filter(|_| is_spoken)?;
        Some(Self(answer.agent_capabilities))
    }

    pub(crate) fn new_session(&self, root: &str, mcp: &Mcp) -> Request {
        let server = match mcp.url.filter(|_| self.0.mcp_capabilities.http) {
            Some(url) => json!({
                "type": "http", "name": SERVER_NAME, "url": url,
                "headers": [{ "name": "Authorization", "value": format!("Bearer {}", mcp.token) }],
            }),
            None => stdio_server(mcp.program, mcp.env, mcp.token),
        };
        Request { method: "session/new", params: json!({ "cwd": root, "mcpServers": [server] }) }
    }

    /// Resuming is preferred, since loading replays the whole history.
    pub(crate) fn reopen_session(&self, id: &str, root: &str, mcp: &Mcp) -> Option<Request> {
        let resume = self.0.session_capabilities.resume.as_ref().map(|_| "session/resume");
        let method = resume.or(self.0.load_session.then_some("session/load"))?;
        let mut params = self.new_session(root, mcp).params;
        params["sessionId"] = id.into();
        Some(Request { method, params })
    }
}

pub(super) fn stdio_server(program: &str, env: &Environment, token: &str) -> Value {
    let mut variables = vec![json!({ "name": "SIDEBENCH_TOKEN", "value": token })];
    variables.extend(env.iter().map(|(name, value)| json!({ "name": name, "value": value })));
    json!({ "name": SERVER_NAME, "command": program, "args": ["mcp"], "env": variables })
}

impl Session {
    /// `id` is that of a session which was reopened. `None` if a new one has no id.
    pub(crate) fn parse(id: Option<&str>, answer: Value) -> Option<Self> {
        let id = id.or(answer["sessionId"].as_str())?.to_owned();
        Some(Self { id, settings: serde_json::from_value(answer).unwrap_or_default() })
    }

    /// Gives `None` if the agent has not said that it has modes.
    pub(crate) fn set_mode(&self, mode: &str) -> Option<Request> {
        let plain =
            self.settings.modes.as_ref().map(|_| self.request("session/set_mode", json!({ "modeId": mode })));
        plain.or_else(|| self.configure(&acp::SessionConfigOptionCategory::Mode, mode))
    }

    pub(crate) fn set_model(&self, model: &str) -> Request {
        self.configure(&acp::SessionConfigOptionCategory::Model, model)
            .unwrap_or_else(|| self.request("session/set_model", json!({ "modelId": model })))
    }

    pub(crate) fn prompt(&self, texts: &[String]) -> Request {
        let blocks: Vec<Value> = texts.iter().map(|text| json!({ "type": "text", "text": text })).collect();
        self.request("session/prompt", json!({ "prompt": blocks }))
    }

    pub(crate) fn cancel(&self) -> Request {
        self.request("session/cancel", json!({}))
    }

    fn configure(&self, category: &acp::SessionConfigOptionCategory, value: &str) -> Option<Request> {
        let option = self
            .settings
            .config_options
            .iter()
            .flatten()
            .find(|option| option.category.as_ref() == Some(category))?;
        Some(self.request("session/set_config_option", json!({ "configId": option.id, "value": value })))
    }

    fn request(&self, method: &'static str, mut params: Value) -> Request {
        params["sessionId"] = self.id.as_str().into();
        Request { method, params }
    }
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
