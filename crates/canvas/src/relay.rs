//! Tells an extension what the runs that take part in it say and do, in the events that the SDK knows.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use sidebench_error::Result;
use sidebench_store::{InvocationId, Message, MessageBody, RunId, RunStatus, ToolCall, ToolKind, WorkStatus};

use crate::session::Session;
use crate::state::{Follow, Stage, State, Turn};

const PAGE: u32 = 500;

/// Turns one invocation's messages into events.
struct EventWriter<'a> {
    session: &'a Session,
    invocation_id: &'a InvocationId,
    /// The id of the extension's prompt, if that started the invocation.
    message_id: Option<String>,
    /// The SDK's `sendAndWait` takes any answer and any end for its own, so another invocation's are held back.
    is_muted: bool,
}

impl State {
    pub(crate) fn follow(&mut self, run_id: &RunId, cursor: i64) -> &mut Follow {
        self.runs.entry(run_id.clone()).or_insert(Follow { cursor, turns: BTreeMap::new() })
    }
}

impl Follow {
    /// Makes sure that the invocation's end is reported even if it has no message, as when it is cancelled in the
    /// queue.
    pub(crate) fn expect_end_of(&mut self, invocation_id: &InvocationId) {
        self.turns.entry(invocation_id.clone()).or_default();
    }
}

impl Session {
    /// Relays a run's events from now on.
    pub(crate) fn follow(&self, run_id: &RunId) -> Result<()> {
        let cursor = self.store().read(|db| db.newest_message_id())?;
        self.state.lock().follow(run_id, cursor);
        Ok(())
    }

    pub(crate) fn relay(&self) -> Result<()> {
        // The lock's holder is delivering a prompt, which can take a while, so this is left to the next call.
        let Some(_relaying) = self.relaying.try_lock() else { return Ok(()) };
        let mut state = self.state.lock();
        let State { runs, prompts, .. } = &mut *state;
        for (run_id, follow) in runs {
            if follow.turns.is_empty()
                && self.store().read(|db| db.messages(run_id, follow.cursor, 1))?.is_empty()
            {
                continue;
            }
            // Invocations are read before messages, so that an ended invocation has all its messages.
            let invocations = self.store().read(|db| db.invocations(run_id))?;
            loop {
                let messages = self.store().read(|db| db.messages(run_id, follow.cursor, PAGE))?;
                let Some(last) = messages.last() else { break };
                follow.cursor = last.id;
                for message in &messages {
                    let turn = follow.turns.entry(message.invocation_id.clone()).or_default();
                    EventWriter::new(self, prompts, &message.invocation_id).tell(turn, message);
                }
            }
            for invocation in invocations.iter().filter(|invocation| invocation.status.has_ended()) {
                let Some(mut turn) = follow.turns.remove(&invocation.id) else { continue };
                let reason =
                    self.store().read(|db| db.run(run_id))?.filter(|run| run.invocation_id == invocation.id);
                let reason = reason.and_then(|run| run.reason).map(|reason| reason.message);
                EventWriter::new(self, prompts, &invocation.id).end(&mut turn, invocation.status, reason);
                prompts.retain(|prompt| prompt.stage != Stage::Sent(invocation.id.clone()));
            }
        }
        Ok(())
    }
}

impl<'a> EventWriter<'a> {
    fn new(session: &'a Session, prompts: &[crate::state::Prompt], invocation_id: &'a InvocationId) -> Self {
        let own =
            prompts.iter().find(|prompt| matches!(&prompt.stage, Stage::Sent(id) if id == invocation_id));
        let is_muted = own.is_none() && prompts.iter().any(|prompt| prompt.stage != Stage::Dismissed);
        Self { session, invocation_id, message_id: own.map(|prompt| prompt.message_id.clone()), is_muted }
    }

    fn send(&self, kind: &str, data: Value) {
        if !self.is_muted || !matches!(kind, "assistant.message" | "session.idle" | "session.error") {
            self.session.send_event(kind, data);
        }
    }

    fn tell(&self, turn: &mut Turn, Message { id, body, .. }: &Message) {
        match body {
            MessageBody::Prompt { text, .. } => {
                self.finish_answer(turn);
                turn.has_begun = true;
                let message_id = self.message_id.clone().unwrap_or(id.to_string());
                self.send("user.message", json!({ "content": text, "messageId": message_id }));
                self.send("assistant.turn_start", json!({ "turnId": self.invocation_id }));
            }
            MessageBody::Text { text } => {
                let (first, answer) = turn.answer.get_or_insert((*id, String::new()));
                answer.push_str(text);
                self.send(
                    "assistant.message_delta",
                    json!({ "messageId": first.to_string(), "deltaContent": text }),
                );
            }
            MessageBody::ToolCall(call) => self.tell_call(turn, call),
            _ => {}
        }
    }

    fn tell_call(&self, turn: &mut Turn, call: &ToolCall) {
        let ToolCall { tool_call_id: id, title, tool_kind, status, paths, input, output, .. } = call;
        if turn.started_calls.insert(id.clone()) {
            self.finish_answer(turn);
            // These are Copilot's names for tools, by which extensions tell the kinds apart.
            let name = match tool_kind {
                ToolKind::Read => "view",
                ToolKind::Edit | ToolKind::Delete | ToolKind::Move => "edit",
                ToolKind::Execute => "bash",
                ToolKind::Search => "grep",
                ToolKind::Fetch => "web_fetch",
                ToolKind::Think | ToolKind::Other => title,
            };
            let arguments =
                json!({ "path": paths.first(), "command": input.as_ref().filter(|_| name == "bash") });
            self.send(
                "tool.execution_start",
                json!({ "toolCallId": id, "toolName": name, "toolTitle": title, "arguments": arguments }),
            );
        }
        if matches!(status, WorkStatus::Completed | WorkStatus::Failed) && turn.ended_calls.insert(id.clone())
        {
            let result = json!({ "content": output.as_deref().unwrap_or_default() });
            self.send(
                "tool.execution_complete",
                json!({ "toolCallId": id, "success": *status == WorkStatus::Completed, "result": result }),
            );
        }
    }

    fn finish_answer(&self, turn: &mut Turn) {
        if let Some((id, content)) = turn.answer.take() {
            let mut data = json!({ "messageId": id.to_string(), "content": content });
            if let Some(own) = &self.message_id {
                data["originatingMessageId"] = json!(own);
            }
            self.send("assistant.message", data);
        }
    }

    fn end(&self, turn: &mut Turn, status: RunStatus, reason: Option<String>) {
        self.finish_answer(turn);
        for own in self.message_id.iter().filter(|_| !turn.has_begun) {
            self.session.name_unsent(own);
        }
        self.send("assistant.turn_end", json!({ "turnId": self.invocation_id }));
        match status {
            RunStatus::Completed => self.send("session.idle", json!({})),
            _ => {
                let message = reason.unwrap_or("The run ended before it had dealt with the prompt.".into());
                self.send("session.error", json!({ "errorType": status, "message": message }));
            }
        }
    }
}
