//! What changes while a session lives: its instances, its prompts, and the runs that it follows.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sidebench_store::{InvocationId, RunId, Time};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "CanvasInstance")]
pub struct Instance {
    pub instance_id: String,
    /// The workspace, or a run's worktree.
    pub root: String,
    pub extension_id: String,
    pub canvas_id: String,
    pub title: String,
    pub status: Option<String>,
    /// Null if it shows nothing, or the token lacks `host`: whoever has the URL can drive the canvas.
    pub url: Option<String>,
    /// It has not answered the open call yet. Closing it cancels that.
    pub opening: bool,
    /// The run that opened it.
    pub run_id: Option<RunId>,
    /// The run that gets its prompts without asking.
    pub linked_run_id: Option<RunId>,
    pub opened_at: Time,
    #[serde(skip)]
    pub(crate) input: Option<Value>,
    #[serde(skip)]
    pub(crate) touched_at: Time,
    /// How many calls to the instance are under way.
    #[serde(skip)]
    pub(crate) calls: usize,
    /// The id of the token that linked it, in whose name its prompts are sent.
    #[serde(skip)]
    pub(crate) linked_by: String,
}

pub(crate) struct State {
    pub(crate) instances: Vec<Instance>,
    /// The prompts that are waiting, or whose invocation has not ended.
    pub(crate) prompts: Vec<Prompt>,
    /// The runs that take part: they opened an instance, were linked to one, or were sent a prompt.
    pub(crate) runs: BTreeMap<RunId, Follow>,
    /// The runs for which `sessionStart` has been invoked.
    pub(crate) greeted: BTreeSet<RunId>,
    /// How many callers are using the session.
    pub(crate) users: usize,
    pub(crate) used_at: Time,
}

impl State {
    pub(crate) fn instance(&mut self, id: &str) -> Option<&mut Instance> {
        self.instances.iter_mut().find(|instance| instance.instance_id == id)
    }
}

pub(crate) struct Prompt {
    pub(crate) message_id: String,
    pub(crate) stage: Stage,
    /// Its attention item, until that is withdrawn.
    pub(crate) item_id: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Stage {
    Waiting,
    /// The canvas has been told that the prompt was dismissed. The person can still send it.
    Dismissed,
    Sending,
    /// The prompt started this invocation.
    Sent(InvocationId),
}

/// How much of one run's messages has been relayed.
pub(crate) struct Follow {
    /// The id of the last message.
    pub(crate) cursor: i64,
    /// The invocations whose end has not been relayed, by id.
    pub(crate) turns: BTreeMap<InvocationId, Turn>,
}

#[derive(Default)]
pub(crate) struct Turn {
    pub(crate) has_begun: bool,
    /// The answer so far, and the id of its first piece.
    pub(crate) answer: Option<(i64, String)>,
    pub(crate) started_calls: BTreeSet<String>,
    pub(crate) ended_calls: BTreeSet<String>,
}
