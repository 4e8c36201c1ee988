//! The transcripts of runs. Each message is also a `runs::message` event, and is dropped with that event.

use rusqlite::Row;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;
use sidebench_text::Clash;

use crate::db::Json;
use crate::tool_calls::{ToolCall, WorkStatus};
use crate::{
    Attachment, ChangeId, Comment, Db, Event, FieldAnswer, InvocationId, QuestionOutcome, Run, RunId, Time,
    UndoId,
};

/// One entry in a run's transcript.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Message {
    pub id: i64,
    pub run_id: RunId,
    pub invocation_id: InvocationId,
    pub at: Time,
    #[serde(flatten)]
    pub body: MessageBody,
}

/// Later releases may add kinds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum MessageBody {
    Prompt {
        text: String,
        comments: Vec<Comment>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        attachments: Vec<Attachment>,
        /// It reached the agent in the middle of a turn.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        steered: bool,
    },
    /// A piece of the agent's answer. Neighbouring pieces belong together.
    Text { text: String },
    /// A piece of its reasoning.
    Thought { text: String },
    /// It replaces the invocation's earlier plan.
    Plan { entries: Vec<PlanEntry> },
    /// It replaces the invocation's earlier message with the same `tool_call_id`.
    ToolCall(ToolCall),
    /// A request that was answered. `by` is null if the run's `permissions` answered it.
    Permission { title: String, allowed: bool, by: Option<String> },
    /// A question that is no longer open. `by` is null if it was withdrawn.
    Question { message: String, outcome: QuestionOutcome, answers: Vec<FieldAnswer>, by: Option<String> },
    /// The stale write `change_id` was merged with what it overwrote. Undoing `undo_id` reverses that.
    Repair {
        path: String,
        change_id: ChangeId,
        undo_id: UndoId,
        patch: String,
        conflicts: Vec<Clash>,
        /// The first line where the two writers' changes touch, and both were kept.
        joined_at: Option<u32>,
    },
    /// From Sidebench.
    Notice { text: String },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PlanEntry {
    pub content: String,
    pub status: WorkStatus,
}

impl MessageBody {
    /// A prompt that is only words.
    pub fn prompt(text: &str) -> Self {
        Self::Prompt { text: text.into(), comments: vec![], attachments: vec![], steered: false }
    }
}

impl Event for Message {
    const TYPE: &str = "runs::message";
}

impl Db<'_> {
    /// Adds to the transcript of the run's current invocation, and gives the bytes stored.
    pub fn add_message(&self, run: &Run, body: &MessageBody) -> Result<usize> {
        let (id, bytes): (i64, u32) = self
            .all(
                "INSERT INTO messages (run_id, invocation_id, at, body) VALUES (?1, ?2, ?3, ?4)
                 RETURNING id, octet_length(body)",
                (&run.id, &run.invocation_id, self.now, Json(body)),
                |row| row.try_into(),
            )?
            .remove(0);
        self.execute(
            "INSERT INTO events (at, type, workspace_id, run_id, message_id) VALUES (?1, ?2, ?3, ?4, ?5)",
            (self.now, Message::TYPE, run.workspace, &run.id, id),
        )?;
        Ok(bytes as usize)
    }

    pub fn message(&self, id: i64) -> Result<Option<Message>> {
        self.optional("SELECT id, run_id, invocation_id, at, body FROM messages WHERE id = ?1", [id], message)
    }

    pub fn newest_message_id(&self) -> Result<i64> {
        self.value("SELECT coalesce(max(id), 0) FROM messages", [])
    }

    /// Oldest first.
    pub fn messages(&self, run_id: &RunId, after: i64, limit: u32) -> Result<Vec<Message>> {
        self.all(
            "SELECT id, run_id, invocation_id, at, body FROM messages WHERE run_id = ?1 AND id > ?2 ORDER BY id LIMIT ?3",
            (run_id, after, limit),
            message,
        )
    }

    /// An invocation's pieces of answers and its tool calls, oldest first.
    pub fn words_and_calls(&self, run_id: &RunId, invocation_id: &InvocationId) -> Result<Vec<Message>> {
        self.all(
            "SELECT id, run_id, invocation_id, at, body FROM messages
             WHERE run_id = ?1 AND invocation_id = ?2 AND body ->> 'kind' IN ('text', 'tool_call') ORDER BY id",
            (run_id, invocation_id),
            message,
        )
    }

    /// The newest prompts and pieces of answers, newest first.
    pub fn newest_words(&self, run_id: &RunId, limit: u32) -> Result<Vec<Message>> {
        self.all(
            "SELECT id, run_id, invocation_id, at, body FROM messages
             WHERE run_id = ?1 AND body ->> 'kind' IN ('prompt', 'text') ORDER BY id DESC LIMIT ?2",
            (run_id, limit),
            message,
        )
    }
}

fn message(row: &Row) -> rusqlite::Result<Message> {
    let body = row.get::<_, Json<_>>(4)?.0;
    Ok(Message { id: row.get(0)?, run_id: row.get(1)?, invocation_id: row.get(2)?, at: row.get(3)?, body })
}
