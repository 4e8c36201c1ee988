//! Runs: the agents and commands that work in a workspace. Attaching makes any outside program an author.

mod attach;
mod details;

pub use attach::{ATTACHED_SCOPES, Attached, attach, author, cancel, detach, find, revoke};
pub use details::{RunDetails, RunList, get, list};
