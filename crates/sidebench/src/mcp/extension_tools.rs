//! The tools of canvas extensions, each under a name of its own.

use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use serde_json::{Value, json};
use sidebench_canvas::OfferedTool;
use sidebench_store::Scope;

use super::tools;
use crate::api::Call;

/// The tool that calls any of them, also for a client that listed its tools before the extension ran.
pub(super) const CALLER: &str = "canvas_call_tool";
/// Model APIs allow 64, and agents put the server's name first.
const MAX_NAME_CHARACTERS: usize = 46;

/// Extensions name their tools in their prompts, so a tool keeps its name unless that is taken.
fn named(call: &Call) -> Vec<(String, OfferedTool)> {
    let workspace = call.workspace(None).ok().filter(|_| call.token.scopes.contains(&Scope::Host));
    let mut all: Vec<(String, OfferedTool)> = Vec::new();
    for offered in workspace.iter().flat_map(|workspace| call.daemon.canvases.tools(workspace)) {
        let names = [offered.tool.name.clone(), format!("{}_{}", offered.extension_id, offered.tool.name)];
        let plain = |name: String| {
            let allowed = |it: char| if it.is_ascii_alphanumeric() || it == '-' { it } else { '_' };
            name.chars().map(allowed).take(MAX_NAME_CHARACTERS).collect::<String>()
        };
        let is_free = |name: &String| {
            !name.is_empty() && tools::named(name).is_err() && all.iter().all(|(taken, _)| taken != name)
        };
        let name = names.into_iter().map(plain).find(is_free);
        all.extend(name.map(|name| (name, offered)));
    }
    all
}

pub(super) fn list(call: &Call) -> Vec<Tool> {
    named(call).into_iter().map(describe).collect()
}

fn describe((name, OfferedTool { extension_id, tool }): (String, OfferedTool)) -> Tool {
    let mut schema = tool.parameters.as_ref().and_then(Value::as_object).cloned().unwrap_or_default();
    // A client refuses the whole list for one schema that is not of an object.
    schema.insert("type".into(), "object".into());
    schema.entry("properties").or_insert(json!({}));
    let about = format!("{} (From the extension {extension_id}.)", tool.description.unwrap_or_default());
    Tool::new(name, about.trim_start().to_owned(), schema)
        .with_annotations(ToolAnnotations::new().read_only(false).destructive(true).open_world(true))
}

/// Turns a call of an extension's tool into a request for [`CALLER`].
pub(super) fn request(call: &Call, name: &str, arguments: JsonObject) -> Option<Value> {
    let (_, OfferedTool { extension_id, tool }) = named(call).into_iter().find(|(own, _)| own == name)?;
    Some(json!({ "extension_id": extension_id, "tool": tool.name, "input": arguments }))
}
