//! Tool calls as evidence of who read and wrote what, whether they come over ACP or from hooks.

mod credit;
mod tool_call;
mod witness;

pub use tool_call::texts_in;
pub(crate) use tool_call::{Report, Rewrite};
pub(crate) use witness::Witness;
