//! What an extension has logged and printed. It outlives the extension's process, but not the daemon.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_store::{Event, Store, Time};

const MAX_ENTRIES: usize = 500;
pub(crate) const MAX_ENTRY_BYTES: usize = 4096;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "CanvasLogEntry")]
pub struct Entry {
    pub at: Time,
    pub source: Source,
    /// Whatever the extension gave, which is usually `info`, `warning` or `error`.
    pub level: String,
    pub message: String,
    /// The extension's next entry takes its place.
    pub ephemeral: bool,
}

/// A `stray` is what it printed between its messages, and `host` is what Sidebench has to say of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "CanvasLogSource")]
pub enum Source {
    Log,
    Stray,
    Stderr,
    Host,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "CanvasLogs")]
pub struct Logs {
    /// The newest 500, oldest first.
    pub entries: Vec<Entry>,
    /// How many came before those.
    pub dropped: u64,
}

/// An extension's log has grown. It comes at most once a second.
#[derive(Debug, Serialize, JsonSchema)]
pub struct CanvasLogged {
    pub root: String,
    pub extension_id: String,
}

impl Event for CanvasLogged {
    const TYPE: &str = "canvas::logged";
}

pub(crate) struct Log {
    store: Arc<Store>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    entries: VecDeque<Entry>,
    dropped: u64,
    warned: BTreeSet<String>,
    has_news: bool,
}

pub(crate) fn shortened(text: &str) -> String {
    let kept = &text[..text.floor_char_boundary(MAX_ENTRY_BYTES)];
    if kept.len() < text.len() { format!("{kept}…") } else { kept.into() }
}

impl Log {
    pub(crate) fn new(store: Arc<Store>) -> Self {
        Self { store, state: Mutex::default() }
    }

    pub(crate) fn add(&self, source: Source, level: &str, message: &str, ephemeral: bool) {
        let entry = Entry {
            at: self.store.now(),
            source,
            level: shortened(level),
            message: shortened(message),
            ephemeral,
        };
        let mut state = self.state.lock();
        state.entries.retain(|earlier| !earlier.ephemeral || source != Source::Log);
        if state.entries.len() == MAX_ENTRIES {
            state.entries.pop_front();
            state.dropped += 1;
        }
        state.entries.push_back(entry);
        state.has_news = true;
    }

    pub(crate) fn note(&self, level: &str, message: &str) {
        self.add(Source::Host, level, message, false);
    }

    /// Logs a warning at most once for each start of the extension.
    pub(crate) fn warn_once(&self, message: String) {
        let mut state = self.state.lock();
        if state.warned.len() < MAX_ENTRIES && state.warned.insert(shortened(&message)) {
            drop(state);
            self.note("warning", &message);
        }
    }

    pub(crate) fn warnings(&self) -> Vec<String> {
        self.state.lock().warned.iter().cloned().collect()
    }

    pub(crate) fn begin_anew(&self) {
        self.state.lock().warned.clear();
        self.note("info", "Starting.");
    }

    pub(crate) fn take_news(&self) -> bool {
        std::mem::take(&mut self.state.lock().has_news)
    }

    pub(crate) fn all(&self) -> Logs {
        let state = self.state.lock();
        Logs { entries: state.entries.iter().cloned().collect(), dropped: state.dropped }
    }
}
