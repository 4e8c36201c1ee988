//! The operation registry. Routes, OpenAPI, MCP tools, scope checks and the reference all come from it.

use sidebench_store::{Scope, ToolKind};
use std::collections::HashMap;

mod context;
mod events;
mod openapi;
mod operation;
pub(crate) mod operations;
mod schemas;
mod shape;

pub(crate) use context::Call;
pub(crate) use events::{CURSOR_HEADER, EVENTS, Reset};
pub(crate) use openapi::openapi;
pub(crate) use operation::{Effect, Endpoint, Operation, route_of};
pub(crate) use operations::{Nothing, OPERATIONS};
pub(crate) use schemas::{Direction, standalone};

/// By name, the tools that only read, and those that only change the workspace's files.
pub(crate) fn tool_kinds() -> HashMap<String, ToolKind> {
    let mut kinds = HashMap::new();
    for operation in OPERATIONS.iter().filter(|operation| operation.tool.is_some()) {
        match operation.scope {
            Scope::Read => kinds.insert(operation.tool_name(), ToolKind::Read),
            // As a tool, an undo only takes back the caller's own edits.
            Scope::Edit | Scope::Steer => kinds.insert(operation.tool_name(), ToolKind::Edit),
            _ => None,
        };
    }
    kinds
}
