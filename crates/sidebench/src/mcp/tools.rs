//! How operations, results and errors look to an MCP client.

use std::sync::Arc;

use rmcp::ErrorData;
use rmcp::model::{
    CallToolResult, ContentBlock, Implementation, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use serde_json::json;
use sidebench_error::Error;
use sidebench_store::Scope;

use crate::api::{Direction, Effect, OPERATIONS, Operation, standalone};

const INSTRUCTIONS: &str = "You share this folder with a person, and perhaps other agents, who edit it while you work. \
    Read and write files with these tools in preference to your own: they merge your changes with everyone else's \
    instead of overwriting them. Use editor_edit to change part of a file, and editor_read then editor_save to \
    rewrite one. Paths are relative to the workspace's root, which editor_workspace_get gives, or absolute. \
    A canvas is a small app that you and the person both see, such as a task board: canvas_list shows which there are.";

pub(super) fn server_info() -> ServerConfig {
    ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
        .with_server_info(Implementation::new("sidebench", crate::VERSION))
        .with_instructions(INSTRUCTIONS)
}

/// The tools that a token with these scopes can use.
pub(super) fn list(scopes: &[Scope]) -> Vec<Tool> {
    let allowed = OPERATIONS.iter().filter(|operation| scopes.contains(&operation.scope));
    allowed.filter_map(|operation| Some(describe(operation, operation.tool?))).collect()
}

pub(super) fn named(name: &str) -> Result<&'static Operation, ErrorData> {
    let found = OPERATIONS.iter().find(|operation| operation.tool.is_some() && operation.tool_name() == name);
    found.ok_or_else(|| ErrorData::invalid_params(format!("there is no tool {name}"), None))
}

/// An error is a result, so that the model reads it. It has no structured content, which clients would
/// check against the schema of a success.
pub(super) fn failure(error: &Error) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(json!({ "error": error }).to_string())])
}

fn describe(operation: &Operation, effect: Effect) -> Tool {
    let annotations = ToolAnnotations::new()
        .read_only(effect == Effect::Reads)
        .destructive(effect == Effect::Destroys)
        // Hooks and remotes reach beyond the workspace.
        .open_world(operation.scope == Scope::Host);
    Tool::new(operation.tool_name(), operation.about, standalone(operation.request, Direction::Request))
        .with_raw_output_schema(Arc::new(standalone(operation.response, Direction::Response)))
        .with_annotations(annotations)
}
