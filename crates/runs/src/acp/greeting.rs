//! An agent's answer to `initialize`, and the requests that depend on it: logging in and opening a conversation.

use agent_client_protocol_schema::v1 as acp;
use serde_json::{Value, json};
use sidebench_executors::Environment;

use super::Request;

pub(super) const SERVER_NAME: &str = "sidebench";
/// Codex's way to log in with a key in its environment. Without a key it fails, and changes nothing. Other methods open
/// a browser, or drop the login that is stored, as Gemini's do.
const KEY_METHOD: &str = "api-key";

pub(crate) struct Greeting(acp::InitializeResponse);

/// How an agent reaches Sidebench's tools.
pub(crate) struct Mcp<'a> {
    /// `None` where no port leads to the daemon.
    pub(crate) url: Option<&'a str>,
    pub(crate) program: &'a str,
    pub(crate) env: &'a Environment,
    pub(crate) token: &'a str,
}

impl Greeting {
    /// Gives `None` if the agent speaks another version of the protocol.
    pub(crate) fn parse(answer: Value) -> Option<Self> {
        let is_spoken = answer["protocolVersion"] == 1;
        serde_json::from_value(answer).ok().filter(|_| is_spoken).map(Self)
    }

    pub(crate) fn takes_steering(&self) -> bool {
        let steering = self.0.meta.as_ref().and_then(|meta| meta.get("steering"));
        steering.is_some_and(|steering| steering["supported"] == true)
    }

    pub(crate) fn takes_images(&self) -> bool {
        self.0.agent_capabilities.prompt_capabilities.image
    }

    /// Gemini keeps only the text of a prompt that has a link.
    pub(crate) fn drops_images_beside_links(&self) -> bool {
        self.0.agent_info.as_ref().is_some_and(|info| info.name == "gemini-cli")
    }

    pub(crate) fn login_by_key(&self) -> Option<Request> {
        let is_by_key = |method: &acp::AuthMethod| matches!(method, acp::AuthMethod::Agent(method) if method.id.to_string() == KEY_METHOD);
        let request = Request { method: "authenticate", params: json!({ "methodId": KEY_METHOD }) };
        self.0.auth_methods.iter().any(is_by_key).then_some(request)
    }

    /// The command line that logs in from a terminal, if the agent names one. `command` starts the agent.
    pub(crate) fn login_command(&self, command: &[String]) -> Option<String> {
        let method = self.0.auth_methods.iter().find_map(|method| match method {
            acp::AuthMethod::Terminal(method) => Some(method),
            _ => None,
        })?;
        let mut words = Vec::from_iter(method.env.iter().map(|(name, value)| format!("{name}={value}")));
        if !words.is_empty() {
            words.insert(0, "env".into());
        }
        shlex::try_join(words.iter().chain(command).chain(&method.args).map(String::as_str)).ok()
    }

    pub(crate) fn new_session(&self, root: &str, mcp: Option<&Mcp>) -> Request {
        let servers = Vec::from_iter(mcp.map(|mcp| self.server(mcp)));
        let mut params = json!({ "cwd": root, "mcpServers": servers });
        // Version 1 has no word for work outside a turn, so Claude's adapter is asked to pass on Claude's own.
        if self.0.agent_capabilities.meta.as_ref().is_some_and(|meta| meta.contains_key("claudeCode")) {
            let wanted = ["background_tasks_changed", "session_state_changed"];
            let filters = wanted.map(|subtype| json!({ "type": "system", "subtype": subtype }));
            params["_meta"] = json!({ "claudeCode": { "emitRawSDKMessages": filters } });
        }
        Request { method: "session/new", params }
    }

    /// Resuming is preferred, since loading replays the whole history.
    pub(crate) fn reopen_session(&self, id: &str, root: &str, mcp: &Mcp) -> Option<Request> {
        let capabilities = &self.0.agent_capabilities;
        let resume = capabilities.session_capabilities.resume.as_ref().map(|_| "session/resume");
        let method = resume.or(capabilities.load_session.then_some("session/load"))?;
        let mut params = self.new_session(root, Some(mcp)).params;
        params["sessionId"] = id.into();
        Some(Request { method, params })
    }

    fn server(&self, mcp: &Mcp) -> Value {
        match mcp.url.filter(|_| self.0.agent_capabilities.mcp_capabilities.http) {
            Some(url) => json!({
                "type": "http", "name": SERVER_NAME, "url": url,
                "headers": [{ "name": "Authorization", "value": format!("Bearer {}", mcp.token) }],
            }),
            None => stdio_server(mcp.program, mcp.env, mcp.token),
        }
    }
}

pub(super) fn stdio_server(program: &str, env: &Environment, token: &str) -> Value {
    let mut variables = vec![json!({ "name": "SIDEBENCH_TOKEN", "value": token })];
    variables.extend(env.iter().map(|(name, value)| json!({ "name": name, "value": value })));
    json!({ "name": SERVER_NAME, "command": program, "args": ["mcp"], "env": variables })
}
