//! What an agent says and asks by itself, in Sidebench's own terms.

use agent_client_protocol_schema::v1 as acp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sidebench_store::{MessageBody, PermissionOption, PlanEntry, ToolKind, Usage};

use super::{Declared, QuestionAsk, QuestionReply};
use crate::evidence::{Report, Rewrite, texts_in};

pub(crate) enum AgentUpdate {
    Said(MessageBody),
    Tool(Report),
    Usage(Usage),
    /// A subagent has started, with this title.
    Subagent(String),
    PermissionAsk(PermissionAsk),
    QuestionAsk(QuestionAsk),
    /// The agent no longer waits for the answer to its request with this id.
    Withdrawal(Value),
    Declared(Declared),
    /// The agent's model has started or stopped working, with a prompt or without. Claude and Codex say so.
    AtWork(bool),
    /// A request that gets this reply and nothing else.
    Reply(Value),
    Nothing,
}

/// A request for permission.
pub(crate) struct PermissionAsk {
    pub(crate) id: Value,
    pub(crate) call: Report,
    pub(crate) options: Vec<PermissionOption>,
}

impl PermissionAsk {
    /// The reply that picks an option, or that withdraws the question.
    pub(crate) fn reply(&self, option_id: Option<&str>) -> Value {
        let outcome = option_id
            .map_or(json!({ "outcome": "cancelled" }), |id| json!({ "outcome": "selected", "optionId": id }));
        json!({ "id": self.id, "result": { "outcome": outcome } })
    }
}

impl AgentUpdate {
    /// The update as it counts if it comes from a subagent's session. What a subagent says is for its parent alone.
    pub(crate) fn of_subagent(mut self, session_id: String) -> Self {
        match &mut self {
            Self::Tool(call) | Self::PermissionAsk(PermissionAsk { call, .. }) => {
                call.subagent = Some(session_id)
            }
            Self::Said(_) | Self::Usage(_) | Self::Declared(_) | Self::AtWork(_) => return Self::Nothing,
            _ => {}
        }
        self
    }

    /// The reply with which a request is turned down, if this is one.
    pub(crate) fn refusal(&self) -> Option<Value> {
        match self {
            Self::PermissionAsk(asked) => Some(asked.reply(None)),
            Self::QuestionAsk(asked) => Some(asked.reply(&QuestionReply::Cancel)),
            _ => None,
        }
    }

    pub(crate) fn parse(method: &str, id: Option<Value>, params: Value) -> Self {
        let refuse = |id, error: acp::Error| Self::Reply(json!({ "id": id, "error": error }));
        match (method, id) {
            ("session/update", _) if params["update"]["sessionUpdate"] == "subagent_update" => {
                params["update"]["title"].as_str().map_or(Self::Nothing, |title| Self::Subagent(title.into()))
            }
            ("session/update", _) if let Some(declared) = Declared::in_update(&params["update"]) => {
                Self::Declared(declared)
            }
            ("session/update", _)
                if let Some(status) = params.pointer("/update/_meta/codex/threadStatus/type") =>
            {
                Self::AtWork(status == "active")
            }
            ("session/update", _) => serde_json::from_value(params)
                .map_or(Self::Nothing, |it: acp::SessionNotification| it.update.into()),
            ("$/cancel_request", None) => Self::Withdrawal(params["requestId"].clone()),
            ("_claude/sdkMessage", None) => claudes_own(&params["message"]),
            (_, None) => Self::Nothing,
            ("elicitation/create", Some(id)) => QuestionAsk::parse(id.clone(), &params)
                .map_or_else(|| refuse(id, acp::Error::invalid_params()), Self::QuestionAsk),
            ("session/request_permission", Some(id)) => {
                match serde_json::from_value::<acp::RequestPermissionRequest>(params) {
                    Ok(request) => Self::PermissionAsk(PermissionAsk {
                        id,
                        call: report(request.tool_call),
                        options: request.options.into_iter().filter_map(permission_option).collect(),
                    }),
                    Err(_) => refuse(id, acp::Error::invalid_params()),
                }
            }
            // opencode sends this unasked, and writes the file itself as well.
            ("fs/write_text_file", Some(id)) => Self::Reply(json!({ "id": id, "result": {} })),
            (_, Some(id)) => refuse(id, acp::Error::method_not_found()),
        }
    }
}

fn claudes_own(message: &Value) -> AgentUpdate {
    match message["subtype"].as_str() {
        Some("background_tasks_changed") => AgentUpdate::Declared(Declared::claudes_tasks(&message["tasks"])),
        Some("session_state_changed") => AgentUpdate::AtWork(message["state"] != "idle"),
        _ => AgentUpdate::Nothing,
    }
}

fn permission_option(option: acp::PermissionOption) -> Option<PermissionOption> {
    Some(PermissionOption {
        id: option.option_id.to_string(),
        name: option.name,
        kind: same_name(option.kind)?,
    })
}

impl From<acp::SessionUpdate> for AgentUpdate {
    fn from(update: acp::SessionUpdate) -> Self {
        use acp::SessionUpdate as Update;
        match update {
            Update::AgentMessageChunk(chunk) => {
                Self::Said(MessageBody::Text { text: text_of(chunk.content) })
            }
            Update::AgentThoughtChunk(chunk) => {
                Self::Said(MessageBody::Thought { text: text_of(chunk.content) })
            }
            Update::ToolCall(call) => {
                let mut report = Report { is_first: true, ..report(call.into()) };
                report.name = report.name.take().or(name_in_title(&report));
                Self::Tool(report)
            }
            Update::ToolCallUpdate(update) => Self::Tool(report(update)),
            Update::Plan(plan) => {
                let entry = |it: acp::PlanEntry| PlanEntry {
                    content: it.content,
                    status: same_name(it.status).unwrap_or_default(),
                };
                Self::Said(MessageBody::Plan { entries: plan.entries.into_iter().map(entry).collect() })
            }
            Update::UsageUpdate(usage) => {
                let (cost, currency) = usage.cost.map(|cost| (cost.amount, cost.currency)).unzip();
                Self::Usage(Usage { context_tokens: usage.used, context_size: usage.size, cost, currency })
            }
            _ => Self::Nothing,
        }
    }
}

fn report(acp::ToolCallUpdate { tool_call_id, mut fields, meta, .. }: acp::ToolCallUpdate) -> Report {
    let meta = Value::from(meta.unwrap_or_default());
    let text = |value: &Value| value.as_str().map(str::to_owned);
    // Codex names an MCP tool in its input.
    if let Some(input) = fields.raw_input.as_mut().filter(|_| meta["is_mcp_tool_call"] == true) {
        fields.name = text(&input["server"])
            .zip(text(&input["tool"]))
            .map(|(server, tool)| format!("mcp__{server}__{tool}"));
        *input = input["arguments"].clone();
    }
    let path = |path: std::path::PathBuf| path.to_string_lossy().into_owned();
    let mut rewrites = Vec::new();
    let mut texts = Vec::new();
    for content in fields.content.into_iter().flatten() {
        match content {
            acp::ToolCallContent::Diff(diff) => {
                rewrites.push(Rewrite { path: path(diff.path), old: diff.old_text, new: diff.new_text })
            }
            acp::ToolCallContent::Content(it) => texts.push(text_of(it.content)),
            _ => {}
        }
    }
    // Plain raw output is what the model got. `content` is the same output formatted for display.
    // Gemini starts each id with the tool's name, and says where a command runs only in the text that it shows.
    let name = fields.name.or(tool_call_id.to_string().split_once("__").map(|(name, _)| name.into()));
    let cwd = texts.first().and_then(|text| Some(text.strip_prefix("[in ")?.split_once(']')?.0.into()));
    let cwd = cwd.filter(|_| fields.status != Some(acp::ToolCallStatus::Completed));
    let has_output = fields.raw_output.is_some() || !texts.is_empty();
    let output = match fields.raw_output {
        Some(Value::String(text)) => vec![text],
        Some(raw) if texts.is_empty() => texts_in(raw.get("content").unwrap_or(&raw)),
        _ => texts,
    };
    Report {
        id: tool_call_id.to_string(),
        subagent: text(&meta["claudeCode"]["parentToolUseId"])
            .or(text(&meta["github.com/copilot"]["agentId"])),
        name,
        cwd,
        title: fields.title,
        kind: fields.kind.map(|kind| same_name(kind).unwrap_or_default()),
        status: fields.status.and_then(same_name),
        paths: fields.locations.into_iter().flatten().map(|location| path(location.path)).collect(),
        rewrites,
        input: fields.raw_input,
        output: has_output.then(|| output.join("\n")),
        terminal: text(&meta["terminal_output_delta"]["data"]),
        ..Report::default()
    }
}

/// opencode and Copilot give an MCP tool's name only as the first title. Copilot may take a title from the input instead.
fn name_in_title(first: &Report) -> Option<String> {
    let inputs = first.input.as_ref().map(texts_in).unwrap_or_default();
    first.title.clone().filter(|title| first.kind() != ToolKind::Execute && !inputs.contains(title))
}

pub(super) fn text_of(block: acp::ContentBlock) -> String {
    match block {
        acp::ContentBlock::Text(it) => it.text,
        acp::ContentBlock::ResourceLink(link) => link.uri,
        _ => "[content that is not text]".into(),
    }
}

/// Sidebench's enums use the protocol's names.
fn same_name<Ours: DeserializeOwned>(theirs: impl Serialize) -> Option<Ours> {
    serde_json::from_value(serde_json::to_value(theirs).ok()?).ok()
}
