//! Reads what an agent sends to a hook, and words the answer as that agent expects it.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use sidebench_runs::{HookEvent, HookRequest, HookTool, Verdict, texts_in};
use sidebench_store::ToolKind;

use super::{Connectable, Moment};

const PATH_FIELDS: &[&str] = &["file_path", "filePath", "path", "absolute_path", "notebook_path"];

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
            session_id: text(payload, &["session_id"]),
            event: match moment {
                Moment::Prompt => HookEvent::Prompt,
                Moment::BeforeTool => HookEvent::BeforeTool,
                Moment::AfterTool | Moment::ToolFailed => HookEvent::AfterTool,
                Moment::Stop => HookEvent::Stop,
            },
            prompt: text(payload, &["prompt"]).filter(|_| moment == Moment::Prompt),
            tool: text(payload, &["tool_name", "toolName"]).map(|name| tool(&name, payload, moment, &cwd)),
        };
        Some(Self { event: event.into(), cwd, request })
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
    let command = texts_in(field(&input, &["command", "cmd", "patchText", "input"])).join(" ");
    tool.kind = match name.to_lowercase().as_str() {
        "read" | "read_file" | "view" => ToolKind::Read,
        "write" | "write_file" | "create" => {
            let content = ["content", "contents", "file_text"].iter().find_map(|name| input[name].as_str());
            tool.contents.extend(tool.paths.first().cloned().zip(content.map(Into::into)));
            ToolKind::Edit
        }
        "edit" | "multiedit" | "notebookedit" | "replace" | "strreplace" => {
            tool.old_text = text(&input, &["old_string", "oldString", "old_str"]);
            tool.new_text = ["new_string", "newString", "new_str"]
                .iter()
                .find_map(|name| input[name].as_str())
                .map(Into::into);
            ToolKind::Edit
        }
        "apply_patch" | "patch" => {
            read_patch(input.as_str().unwrap_or(&command), &mut tool);
            ToolKind::Edit
        }
        "delete" => ToolKind::Delete,
        "bash" | "shell" | "run_shell_command" | "exec_command" => {
            tool.paths = files_printed(&command, cwd).unwrap_or_default();
            if tool.paths.is_empty() { ToolKind::Execute } else { ToolKind::Read }
        }
        "grep" | "glob" | "grep_search" | "list_directory" => ToolKind::Search,
        _ => ToolKind::Other,
    };
    let absolute = |path: &String| cwd.join(path).to_string_lossy().into_owned();
    tool.paths = tool.paths.iter().map(absolute).collect();
    tool.contents = tool.contents.into_iter().map(|(path, content)| (absolute(&path), content)).collect();
    tool.title = if tool.kind == ToolKind::Execute {
        command
    } else {
        [&[name.into()], &tool.paths[..]].concat().join(" ")
    };
    if tool.kind == ToolKind::Read && payload["tool_response"] == "" {
        tool.output = Some(String::new());
    }
    // An edit's output only repeats the file, so it is dropped.
    tool.output.take_if(|_| tool.kind.writes_files() && !failed);
    HookTool { input, ..tool }
}

/// Takes the paths from a patch in Codex's format. Adding a file replaces it if it exists.
fn read_patch(patch: &str, tool: &mut HookTool) {
    let mut added = None;
    for line in patch.lines() {
        match (line.strip_prefix("*** ").and_then(|header| header.split_once(": ")), line.strip_prefix('+')) {
            (Some((action, path)), _) => {
                tool.paths.push(path.trim().into());
                added = (action == "Add File").then_some(path.trim());
            }
            (None, Some(text)) if let Some(path) = added => {
                tool.contents.entry(path.into()).or_default().extend([text, "\n"]);
            }
            _ => {}
        }
    }
}

/// The files that a command prints, if that is all it does. Codex has no other way to read one.
fn files_printed(command: &str, cwd: &Path) -> Option<Vec<String>> {
    let words = shlex::split(command).filter(|_| !command.contains(['>', '<', ';', '&', '$', '`', '\n']))?;
    let files = words.iter().filter(|word| cwd.join(word).is_file()).cloned();
    words.split(|word| word == "|").all(only_prints).then(|| files.collect())
}

/// Whether one command of a pipeline only prints files.
fn only_prints(stage: &[String]) -> bool {
    match stage.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["sed", "-n", script, ..] => {
            script.trim_start_matches(|it: char| it.is_ascii_digit() || it == ',') == "p" && stage.len() <= 4
        }
        ["cat" | "head" | "tail" | "nl", ..] => !stage.iter().any(|word| word.contains('|')),
        _ => false,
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
