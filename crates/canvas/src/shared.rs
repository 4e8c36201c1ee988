//! What every session needs, and the event that each of them sends.

use crate::launch::Host;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;
use sidebench_store::{Event, InvocationId, RunId, Store, Token};
use std::sync::{Arc, OnceLock};

/// The run and the invocation that were given a canvas's prompt.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "SentPrompt")]
pub struct Sent {
    pub run_id: RunId,
    pub invocation_id: InvocationId,
}

/// Resumes the run with this id, in the name of a token.
pub(crate) type PromptSender = Box<dyn Fn(&Token, &RunId, String) -> Result<Sent> + Send + Sync>;

/// An extension started or ended, or one of its instances came, went or changed.
#[derive(Debug, Serialize, JsonSchema)]
pub struct CanvasUpdated {
    pub root: String,
    pub extension_id: String,
}

impl Event for CanvasUpdated {
    const TYPE: &str = "canvas::updated";
}

/// What every session needs.
pub(crate) struct Shared {
    pub(crate) store: Arc<Store>,
    pub(crate) host: Host,
    pub(crate) send_prompt: OnceLock<PromptSender>,
}
