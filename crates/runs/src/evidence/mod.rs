//! Follows an agent's tool calls, whether they come over ACP or from hooks, and reports them as evidence.

mod finished;
mod tool_call;
mod tracker;

pub use tool_call::texts_in;
pub(crate) use tool_call::{Report, Rewrite};
pub(crate) use tracker::ToolCallTracker;
