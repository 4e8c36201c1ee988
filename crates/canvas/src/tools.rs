//! The tools that an extension offers agents beside its canvases.

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sidebench_error::Result;
use sidebench_workspace::Workspace;

use crate::child::Cancelled;
use crate::contract::{Method, Tool};
use crate::instances::unknown;
use crate::{Canvases, input};

const CALL: Method = Method { name: "the call of its tool", limit: Duration::from_secs(120) };

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ToolRequest {
    pub extension_id: String,
    pub tool: String,
    /// An object that fits the tool's `parameters`.
    #[schemars(with = "Option<serde_json::Map<String, Value>>")]
    pub input: Option<Value>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ToolResult {
    /// What the tool has to say to a model.
    pub result: String,
}

pub struct OfferedTool {
    pub extension_id: String,
    pub tool: Tool,
}

impl Canvases {
    /// The tools of the extensions that have run here since the daemon started. Listing starts no extension.
    pub fn tools(&self, workspace: &Workspace) -> Vec<OfferedTool> {
        let mut offered = Vec::new();
        // Sidebench's own tools are listed with these, and must not go when a folder cannot be read.
        let extensions = self.places(workspace).all().inspect_err(|error| tracing::warn!("{error}"));
        for extension in extensions.unwrap_or_default() {
            let tools =
                self.slot(workspace, &extension.id).now().declared.map(|declared| declared.tools.clone());
            offered.extend(
                tools
                    .into_iter()
                    .flatten()
                    .map(|tool| OfferedTool { extension_id: extension.id.clone(), tool }),
            );
        }
        offered
    }

    pub fn call_tool(
        &self,
        workspace: &Arc<Workspace>,
        request: ToolRequest,
        cancelled: Cancelled,
    ) -> Result<ToolResult> {
        let ToolRequest { extension_id, tool, input } = request;
        let session = self.session(workspace, &extension_id, cancelled)?;
        let tools = &session.declared.tools;
        let declared = tools.iter().find(|each| each.name == tool).ok_or_else(|| {
            unknown(
                format!("the extension {extension_id} has no tool {tool:?}"),
                tools.iter().map(|tool| &tool.name),
            )
        })?;
        let arguments = input.unwrap_or(json!({}));
        input::check(
            Some(&arguments),
            declared.parameters.as_ref(),
            &format!("the tool {tool}"),
            &session.log,
        )?;

        let mut request_id = String::new();
        let answer = session.child.exchange(CALL, cancelled, |id| {
            request_id = id.into();
            let data = json!({ "requestId": id, "sessionId": session.id, "toolCallId": id, "toolName": tool, "arguments": arguments });
            session.send_event("external_tool.requested", data);
        });
        // If the handler is still at work, this aborts its signal.
        session.send_event("external_tool.completed", json!({ "requestId": request_id }));
        let answer = answer?;
        let result = &answer["result"];
        let text = if result.is_string() { result } else { &result["textResultForLlm"] };
        if result["binaryResultsForLlm"].is_array() {
            session.report_unsupported("binary results of a tool");
        }
        match (&answer["error"], result["resultType"].as_str()) {
            (Value::Null, None | Some("success")) => {
                Ok(ToolResult { result: text.as_str().unwrap_or_default().into() })
            }
            (Value::Null, _) => Err(session.handler_error(&"tool_failed".into(), text)),
            (error, _) => Err(session.handler_error(&"tool_failed".into(), error)),
        }
    }
}
