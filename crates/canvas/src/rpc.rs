//! Answers the JSON-RPC requests of `@github/copilot-sdk`, as its parent process.

use serde_json::{Value, json};
use sidebench_error::{IoContext, Result};
use sidebench_store::random_hex;

use crate::contract::PROTOCOL_VERSION;
use crate::session::Session;

const METHOD_NOT_FOUND: i32 = -32601;
const INTERNAL_ERROR: i32 = -32603;
/// The fields of `session.resume` that ask for something which no agent here is given.
const UNSUPPORTED: &[(&str, &str)] = &[
    ("commands", "slash commands"),
    ("workflows", "workflows"),
    ("requestPermission", "a permission handler"),
    ("requestUserInput", "a user input handler"),
    ("requestElicitation", "an elicitation handler"),
    ("systemMessage", "a system message"),
    ("mcpServers", "MCP servers of its own"),
    ("customAgents", "custom agents"),
    ("skillDirectories", "skills of its own"),
];

impl Session {
    pub(crate) fn hear_rpc(&self, message: &Value) {
        let id = &message["id"];
        let params = &message["params"];
        let error = &message["error"];
        let Some(method) = message["method"].as_str() else {
            let failure =
                error.is_object().then(|| self.handler_error(&error["data"]["code"], &error["message"]));
            self.child.answer(id, failure.map_or_else(|| Ok(message["result"].clone()), Err));
            return;
        };
        if id.is_null() {
            return;
        }
        let refusal =
            |code: i32, message: String| json!({ "id": id, "error": { "code": code, "message": message } });
        self.child.write(match self.answer_rpc(method, params) {
            Ok(Some(result)) => json!({ "id": id, "result": result }),
            Ok(None) => refusal(METHOD_NOT_FOUND, format!("Sidebench does not support {method}")),
            Err(error) => refusal(INTERNAL_ERROR, error.message),
        });
        // The child must get the answer to its join before it gets any request.
        if method == "session.resume" {
            self.join(params);
        }
    }

    #[expect(clippy::disallowed_methods, reason = "an extension's state is in no workspace")]
    fn answer_rpc(&self, method: &str, params: &Value) -> Result<Option<Value>> {
        Ok(Some(match method {
            "connect" => {
                json!({ "ok": true, "protocolVersion": PROTOCOL_VERSION, "version": env!("CARGO_PKG_VERSION") })
            }
            "session.resume" => {
                std::fs::create_dir_all(&self.state_folder).about("the extension's state folder")?;
                json!({ "sessionId": self.id, "workspacePath": self.state_folder, "capabilities": { "ui": { "canvases": true } } })
            }
            "session.log" => {
                self.take_log(params);
                json!({ "eventId": random_hex::<16>()? })
            }
            "session.send" => json!({ "messageId": self.take_prompt(params) }),
            "session.metadata.snapshot" => json!({
                "sessionId": self.id, "workingDirectory": self.workspace.root(), "workspacePath": self.state_folder,
                "startTime": self.started_at, "modifiedTime": self.store().now(), "isRemote": false,
                "alreadyInUse": false, "currentMode": "interactive", "sessionLimits": null,
            }),
            // Copilot's own units of billing, of which no run here uses any.
            "session.usage.getMetrics" => json!({
                "totalNanoAiu": 0, "totalPremiumRequestCost": 0, "totalUserRequests": 0, "totalApiDurationMs": 0,
                "sessionStartTime": self.started_at, "modelMetrics": {}, "lastCallInputTokens": 0, "lastCallOutputTokens": 0,
                "codeChanges": { "linesAdded": 0, "linesRemoved": 0, "filesModifiedCount": 0, "filesModified": [] },
            }),
            "session.tools.handlePendingToolCall" => {
                json!({ "success": self.child.answer(&params["requestId"], Ok(params.clone())) })
            }
            _ => {
                self.report_unsupported(method);
                return Ok(None);
            }
        }))
    }

    fn join(&self, params: &Value) {
        let is_used =
            |value: &Value| !matches!(value, Value::Null | Value::Bool(false)) && *value != json!([]);
        for (_, it) in UNSUPPORTED.iter().filter(|(field, _)| is_used(&params[field])) {
            self.report_unsupported(it);
        }
        if params["hooks"] == true {
            self.log.note("info", "Of its hooks, only onSessionStart and onUserPromptSubmitted are called.");
        }
        let passed = &self.store().settings().canvas_env;
        let wanted = params["requestedEnvironmentVariables"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str);
        for name in wanted.filter(|name| !passed.iter().any(|it| it == name)) {
            self.log.warn_once(format!(
                "It asks for the variable {name}. To pass it on, add it to canvas_env in config.toml."
            ));
        }
        self.take_declaration(params, true);
    }
}
