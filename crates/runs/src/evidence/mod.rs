//! Follows an agent's tool calls, whether they come over ACP or from hooks, and reports them as evidence.

mod by_editor;
mod finished;
mod git_stops;
mod patch;
mod reads;
mod tool_call;
mod tracker;

pub(crate) use git_stops::GitStop;
pub use patch::Patch;
pub(crate) use tool_call::{HOOK_ID_PREFIX, Report};
pub use tool_call::{Rewrite, texts_in};
pub(crate) use tracker::{DELEGATING_TOOL, ToolCallTracker};
