//! How operations, results and errors look to an MCP client.

use std::sync::Arc;

use rmcp::ErrorData;
use rmcp::model::{
    CallToolResult, ContentBlock, Implementation, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use serde_json::{Value, json};
use sidebench_error::Error;
use sidebench_store::{Scope, Token, ToolSet};

use crate::api::{Direction, Effect, OPERATIONS, Operation, standalone};

const INSTRUCTIONS: &str = "You share this folder with a person, and perhaps other agents, who edit it while you work. \
    Write files with these tools in preference to your own: they merge your changes with everyone else's \
    instead of overwriting them. Use editor_edit to change part of a file, and editor_read then editor_save to \
    rewrite one. Paths are relative to the workspace's root, or absolute. journal_diff, journal_undo and \
    editor_git_commit show, take back and commit your own lines, and leave everyone else's as they are.";

/// Which tools a client is told of. It can call the others all the same.
pub(super) struct Listing<'a> {
    pub(super) token: &'a Token,
    pub(super) set: ToolSet,
    pub(super) has_canvases: bool,
    /// What the caller's run has been asked. A model cannot use a tool that this names unless it is listed.
    pub(super) prompts: String,
}

pub(super) fn server_info() -> ServerConfig {
    ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
        .with_server_info(Implementation::new("sidebench", crate::VERSION))
        .with_instructions(INSTRUCTIONS)
}

impl Listing<'_> {
    fn has(&self, operation: &Operation) -> bool {
        let is_wanted = self.set == ToolSet::All
            || operation.listed_without.is_some()
            || self.prompts.contains(&operation.tool_name())
            || self.has_canvases && operation.id.starts_with("canvas::");
        is_wanted && operation.tool.is_some() && operation.admits(self.token)
    }

    pub(super) fn tools(&self) -> Vec<Tool> {
        OPERATIONS
            .iter()
            .filter(|operation| self.has(operation))
            .map(|operation| self.describe(operation))
            .collect()
    }

    fn describe(&self, operation: &Operation) -> Tool {
        let annotations = ToolAnnotations::new()
            .read_only(operation.tool == Some(Effect::Reads))
            .destructive(operation.tool == Some(Effect::Destroys))
            // Hooks and remotes reach beyond the workspace.
            .open_world(operation.scope == Scope::Host);
        let mut input = standalone(operation.request, Direction::Request);
        if let Some(fields) = input.get_mut("properties").and_then(Value::as_object_mut) {
            let unlisted = operation.listed_without.unwrap_or_default();
            let is_needless =
                |name: &str| unlisted.contains(&name) || name == "root" && self.token.confinement.is_some();
            fields.retain(|name, _| self.set == ToolSet::All || !is_needless(name));
            for about in fields.values_mut().filter_map(|field| field.get_mut("description")) {
                *about = self.reworded(about.as_str().unwrap_or_default()).into();
            }
        }
        // A client may check a call against this, and the fields that are not listed stay valid.
        if self.set == ToolSet::Few {
            input.shift_remove("additionalProperties");
        }
        let tool = Tool::new(operation.tool_name(), self.reworded(operation.about), input)
            .with_annotations(annotations);
        match self.set {
            ToolSet::All => {
                tool.with_raw_output_schema(Arc::new(standalone(operation.response, Direction::Response)))
            }
            ToolSet::Few => tool,
        }
    }

    /// Calls each operation by its tool's name, and leaves out the sentences about those that are not listed.
    fn reworded(&self, text: &str) -> String {
        let mut kept = String::new();
        for sentence in text.split_inclusive(". ").flat_map(|sentence| sentence.split_inclusive("; ")) {
            let mut reworded = Some(sentence.to_owned());
            for id in sentence
                .split(|it: char| !it.is_ascii_lowercase() && !":_-".contains(it))
                .filter(|word| word.contains("::"))
            {
                let listed = OPERATIONS.iter().find(|operation| operation.id == id && self.has(operation));
                reworded =
                    reworded.zip(listed).map(|(text, operation)| text.replace(id, &operation.tool_name()));
            }
            kept.extend(reworded);
        }
        kept.strip_suffix("; ").map_or(kept.trim_end().into(), |start| format!("{start}."))
    }

    pub(super) fn failure(&self, error: Error) -> CallToolResult {
        let hint = Some(self.reworded(&error.hint)).filter(|hint| !hint.is_empty());
        failure(&error.with_hint(hint.unwrap_or("Check the arguments.".into())))
    }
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
