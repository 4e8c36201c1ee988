//! Reads what an agent sends to a hook, and words the answer as that agent expects it.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use sidebench_runs::{HookEvent, HookRequest, HookTool, Patch, Verdict, texts_in};
use sidebench_shell::Script;
use sidebench_store::ToolKind;

use super::{Connectable, Moment};

const PATH_FIELDS: &[&str] = &["file_path", "filePath", "path", "absolute_path", "notebook_path"];
/// Gemini cuts a tool's result at 64 KiB after its hook has seen it, and no agent's model is shown much more.
const MOST_SHOWN_BYTES: usize = 60_000;

pub(crate) struct Hooked {
    /// The agent's own name for the event.
    pub(crate) event: String,
    pub(crate) cwd: PathBuf,
    pub(crate) request: HookRequest,
}

/// The first of these fields that is there.
fn field<'a>(object: &'a Value, names: &[&str]) -> &'a Value {
    names
        .iter()
        .map(|name| &object[name])
        .find(|value| !value.is_null() && *value != "")
        .unwrap_or(&Value::Null)
}

fn text(object: &Value, names: &[&str]) -> Option<String> {
    field(object, names).as_str().map(str::to_owned)
}

/// Some agents send JSON inside a string.
fn unwrapped(value: &Value) -> Value {
    let inner = value.as_str().and_then(|text| serde_json::from_str(text).ok());
    inner.filter(Value::is_object).unwrap_or_else(|| value.clone())
}

impl Hooked {
    /// Gives `None` for an event that Sidebench has no use for.
    pub(crate) fn parse(agent: Connectable, event: &str, payload: &Value) -> Option<Self> {
        // Cursor runs Claude's hooks as well as its own.
        if !payload.is_object() || agent != Connectable::Cursor && payload.get("cursor_version").is_some() {
            return None;
        }
        let event = payload["hook_event_name"].as_str().unwrap_or(event);
        let (_, moment) = agent.events().into_iter().find(|(name, _)| *name == event)?;
        let cwd = text(payload, &["cwd"]).or(payload["workspace_roots"][0].as_str().map(Into::into));
        let cwd = std::path::absolute(cwd.as_deref().unwrap_or(".")).ok()?;
        let request = HookRequest {
            agent: agent.name(),
            pid: None,
            session_id: text(payload, &["parentAgentId", "session_id", "sessionId", "conversation_id"]),
            subagent_id: text(payload, &["agent_id", "agentId"]),
            escapes_context: agent == Connectable::Gemini,
            event: match moment {
                Moment::Prompt => HookEvent::Prompt,
                Moment::BeforeTool => HookEvent::BeforeTool,
                Moment::AfterTool | Moment::ToolFailed => HookEvent::AfterTool,
                Moment::Stop => HookEvent::Stop,
            },
            prompt: text(payload, &["prompt"]).filter(|_| moment == Moment::Prompt),
            tool: text(payload, &["tool_name", "toolName"]).map(|name| tool(&name, payload, moment, &cwd)),
        };
        // Claude reports the end of its background work as a prompt, which nobody typed.
        let is_typed =
            !request.prompt.as_ref().is_some_and(|prompt| prompt.starts_with("<task-notification>"));
        is_typed.then(|| Self { event: event.into(), cwd, request })
    }
}

fn tool(name: &str, payload: &Value, moment: Moment, cwd: &Path) -> HookTool {
    let input = unwrapped(field(payload, &["tool_input", "toolArgs"]));
    let result = unwrapped(field(payload, &["tool_response", "toolResult", "tool_output"]));
    let error = field(payload, &["error", "error_message"]);
    let failed = moment == Moment::ToolFailed
        || !result["error"].is_null()
        || result["resultType"].as_str().is_some_and(|it| it != "success");
    let shown = [error, field(&result, &["llmContent", "textResultForLlm"]), &result]
        .into_iter()
        .find(|it| !it.is_null());
    let mut tool = HookTool {
        id: text(payload, &["tool_use_id"]),
        paths: Vec::from_iter(text(&input, PATH_FIELDS)),
        output: shown.map(|shown| texts_in(shown).join("\n")),
        duration_ms: payload["duration_ms"].as_u64(),
        failed,
        ..HookTool::default()
    };
    tool.kind = kind_of(name, &input);
    match tool.kind {
        ToolKind::Edit => describe_edit(&input, &mut tool),
        ToolKind::Execute => describe_command(&input, cwd, &mut tool),
        _ => {}
    }
    let absolute = |path: &String| cwd.join(path).to_string_lossy().into_owned();
    tool.paths = tool.paths.iter().map(absolute).collect();
    tool.contents = tool.contents.into_iter().map(|(path, content)| (absolute(&path), content)).collect();
    if tool.title.is_empty() {
        let paths = if tool.kind == ToolKind::Other { &[][..] } else { &tool.paths };
        tool.title = [&[name.into()], paths].concat().join(" ");
    }
    if tool.kind == ToolKind::Read && payload["tool_response"] == "" {
        tool.output = Some(String::new());
    }
    if let Some(output) =
        tool.output.as_mut().filter(|_| !result["llmContent"].is_null() && tool.kind == ToolKind::Read)
    {
        output.truncate(output.floor_char_boundary(MOST_SHOWN_BYTES));
    }
    // An edit's output only repeats the file, so it is dropped.
    tool.output.take_if(|_| tool.kind.writes_files() && !failed);
    HookTool { input, cwd: Some(cwd.into()), ..tool }
}

/// The names are those of all the agents' built-in tools.
fn kind_of(name: &str, input: &Value) -> ToolKind {
    match name.to_lowercase().as_str() {
        "str_replace_editor" if input["command"] == "view" => ToolKind::Read,
        "read" | "read_file" | "read_many_files" | "view" | "view_image" => ToolKind::Read,
        "write" | "write_file" | "create" | "edit" | "multiedit" | "notebookedit" | "replace"
        | "strreplace" | "str_replace" | "str_replace_editor" | "apply_patch" | "patch" => ToolKind::Edit,
        "delete" => ToolKind::Delete,
        "bash" | "shell" | "shell_command" | "local_shell" | "powershell" | "run_shell_command"
        | "exec_command" => ToolKind::Execute,
        "monitor" if input["command"].is_string() => ToolKind::Execute,
        "grep" | "rg" | "glob" | "grep_search" | "list_directory" => ToolKind::Search,
        "webfetch" | "web_fetch" => ToolKind::Fetch,
        _ => ToolKind::Other,
    }
}

fn describe_edit(input: &Value, tool: &mut HookTool) {
    let first_of = |names: &[&str]| names.iter().find_map(|name| input[name].as_str()).map(str::to_owned);
    let Some(path) = tool.paths.first().cloned() else {
        return describe_patch(Patch::among(input).unwrap_or_default(), Path::new(""), tool);
    };
    tool.contents.extend(first_of(&["content", "contents", "file_text"]).map(|content| (path, content)));
    tool.old_text = text(input, &["old_string", "oldString", "old_str"]);
    tool.new_text = first_of(&["new_string", "newString", "new_str"]);
}

fn describe_patch(patch: Patch, folder: &Path, tool: &mut HookTool) {
    let place = |path: &String| folder.join(path).to_string_lossy().into_owned();
    tool.kind = ToolKind::Edit;
    tool.paths = patch.paths.iter().map(place).collect();
    for added in patch.rewrites.into_iter().filter(|rewrite| rewrite.old.is_none()) {
        tool.contents.insert(place(&added.path), added.new);
    }
}

/// A command that only prints files is a read, and one that is only a patch is an edit.
fn describe_command(input: &Value, cwd: &Path, tool: &mut HookTool) {
    let command = texts_in(field(input, &["command", "cmd"])).join(" ");
    let script = Script::parse(&command);
    let folder = cwd.join(text(input, &["workdir", "dir_path"]).unwrap_or_default());
    let printed =
        script.printed().into_iter().map(|printed| folder.join(printed.path)).filter(|file| file.is_file());
    let printed: Vec<String> = printed.map(|file| file.to_string_lossy().into_owned()).collect();
    if script.only_prints() && !printed.is_empty() {
        (tool.kind, tool.paths) = (ToolKind::Read, printed);
    } else if let Some((inner, patch)) = script.folder_of_only("apply_patch").zip(Patch::among(input)) {
        describe_patch(patch, &folder.join(inner), tool);
    } else {
        tool.title = command;
    }
}

/// `None` if there is nothing to say.
pub(crate) fn reply(agent: Connectable, event: &str, verdict: &Verdict) -> Option<Value> {
    use Connectable::*;
    Some(match (agent, &verdict.deny, &verdict.context) {
        (_, None, None) => return None,
        (Opencode, deny, context) => json!({ "deny": deny, "context": context }),
        (Claude | Codex, Some(reason), _) => json!({
            "hookSpecificOutput": { "hookEventName": event, "permissionDecision": "deny", "permissionDecisionReason": reason },
        }),
        (Gemini, Some(reason), _) => json!({ "decision": "deny", "reason": reason }),
        (Copilot, Some(reason), _) => {
            json!({ "permissionDecision": "deny", "permissionDecisionReason": reason })
        }
        (Cursor, Some(reason), _) => {
            json!({ "permission": "deny", "user_message": reason, "agent_message": reason })
        }
        (Claude | Codex | Gemini, None, Some(context)) => {
            json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": context } })
        }
        (Copilot, None, Some(context)) => json!({ "additionalContext": context }),
        (Cursor, None, Some(context)) => json!({ "additional_context": context }),
    })
}
