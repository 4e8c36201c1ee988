//! Gathers what an agent says for a moment before storing it, since it often arrives a word at a time.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use sidebench_error::Result;
use sidebench_store::{MessageBody, Run, Store, Time, Usage};

use crate::acp::AgentUpdate;
use crate::evidence::ToolCallTracker;

const GATHERING: Duration = Duration::from_millis(80);
const MAX_PIECE_BYTES: usize = 16 << 10;
/// Each message also costs its row, its event and their indexes.
const OVERHEAD_BYTES: usize = 256;

pub(crate) struct Transcript {
    store: Arc<Store>,
    gathered: Vec<MessageBody>,
    usage: Option<Usage>,
    due: Option<Instant>,
    bytes: usize,
}

impl Transcript {
    /// `bytes` of the invocation's transcript are stored already.
    pub(crate) fn new(store: Arc<Store>, bytes: usize) -> Self {
        Self { store, gathered: vec![], usage: None, due: None, bytes }
    }

    /// Takes in an update that needs no answer. `name` is its agent's.
    pub(crate) fn hear(
        &mut self,
        update: AgentUpdate,
        name: &str,
        tracker: &Mutex<ToolCallTracker>,
        at: Time,
    ) -> Result<()> {
        match update {
            AgentUpdate::Said(message) => self.add(message),
            AgentUpdate::Tool(report) => self.extend(tracker.lock().receive(report, at)?),
            AgentUpdate::Subagent(title) => {
                self.add(MessageBody::Notice { text: format!("{name} started a subagent: {title}") })
            }
            AgentUpdate::Usage(usage) => self.note_usage(usage),
            _ => {}
        }
        Ok(())
    }

    pub(crate) fn extend(&mut self, messages: Vec<MessageBody>) {
        for message in messages {
            self.add(message);
        }
    }

    pub(crate) fn add(&mut self, message: MessageBody) {
        use MessageBody::{Text, Thought, ToolCall};
        self.due.get_or_insert_with(|| Instant::now() + GATHERING);
        match (self.gathered.last_mut(), message) {
            (Some(Text { text }), Text { text: more }) | (Some(Thought { text }), Thought { text: more })
                if text.len() + more.len() <= MAX_PIECE_BYTES =>
            {
                *text += &more
            }
            (Some(ToolCall(earlier)), ToolCall(call)) if earlier.tool_call_id == call.tool_call_id => {
                *earlier = call
            }
            (_, Text { text }) => self.gathered.extend(pieces(&text).map(|text| Text { text })),
            (_, Thought { text }) => self.gathered.extend(pieces(&text).map(|text| Thought { text })),
            (_, message) => self.gathered.push(message),
        }
    }

    fn note_usage(&mut self, usage: Usage) {
        self.due.get_or_insert_with(|| Instant::now() + GATHERING);
        self.usage = Some(usage);
    }

    /// When what has been gathered should be stored.
    pub(crate) fn due(&self) -> Option<Instant> {
        self.due
    }

    /// How much has been stored.
    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(crate) fn is_full(&self) -> bool {
        self.bytes > self.store.settings().max_transcript_bytes
    }

    pub(crate) fn flush(&mut self, run: &Run) -> Result<()> {
        if self.due.take().is_none() {
            return Ok(());
        }
        let store = self.store.clone();
        store.write(|db| {
            for message in std::mem::take(&mut self.gathered) {
                if !self.is_full() || matches!(message, MessageBody::Repair { .. }) {
                    self.bytes += db.add_message(run, &message)? + OVERHEAD_BYTES;
                }
            }
            let Some(usage) = self.usage.take() else { return Ok(()) };
            db.save_run(&Run { usage: Some(usage), ..db.stored_run(&run.id)? })
        })
    }
}

fn pieces(mut text: &str) -> impl Iterator<Item = String> {
    std::iter::from_fn(move || {
        let (piece, rest) = text.split_at(text.floor_char_boundary(MAX_PIECE_BYTES));
        text = rest;
        (!piece.is_empty()).then(|| piece.to_owned())
    })
}
