//! Version 3 of the provider contract: what an extension declares, and what the host asks of it.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub const PROTOCOL_VERSION: u32 = 3;
/// No action's name may start with this, since the methods below do.
pub(crate) const RESERVED_PREFIX: &str = "canvas.";

#[derive(Debug, Clone, Copy)]
pub(crate) struct Method {
    pub(crate) name: &'static str,
    pub(crate) limit: Duration,
}

pub(crate) const OPEN: Method = Method { name: "canvas.open", limit: Duration::from_secs(120) };
pub(crate) const INVOKE: Method = Method { name: "canvas.action.invoke", limit: Duration::from_secs(30) };
pub(crate) const CLOSE: Method = Method { name: "canvas.close", limit: Duration::from_secs(5) };

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "CanvasDeclaration")]
pub struct Declaration {
    pub id: String,
    #[serde(default)]
    pub display_name: String,
    #[serde(default)]
    pub description: String,
    /// A JSON Schema for the input of `canvas::open`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_schema: Option<Value>,
    #[serde(default)]
    pub actions: Vec<Action>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "CanvasAction")]
pub struct Action {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// A JSON Schema for the input of `canvas::invoke`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_schema: Option<Value>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ExtensionTool")]
pub struct Tool {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// A JSON Schema for the input of `canvas::call-tool`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parameters: Option<Value>,
}

/// All that a child declares when it is ready.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Declared {
    pub(crate) canvases: Vec<Declaration>,
    pub(crate) tools: Vec<Tool>,
    pub(crate) hooks: bool,
    /// Whether the child is sent the events of runs.
    pub(crate) events: bool,
}

#[derive(Debug, Clone, Default, Deserialize)]
pub(crate) struct OpenResult {
    pub(crate) url: Option<String>,
    pub(crate) title: Option<String>,
    pub(crate) status: Option<String>,
}

impl Declaration {
    pub(crate) fn name(&self) -> &str {
        if self.display_name.trim().is_empty() { &self.id } else { &self.display_name }
    }
}
