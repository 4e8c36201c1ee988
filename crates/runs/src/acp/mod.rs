//! The Agent Client Protocol, version 1, as a client and as a listener between an editor and its agent. No other module knows its types.

mod connection;
mod declared;
mod greeting;
mod line;
mod questions;
mod requests;
mod session;
mod tap;
mod updates;

pub(crate) use connection::{Connection, Incoming, parse_line};
pub(crate) use declared::Declared;
pub(crate) use greeting::{Greeting, Mcp};
pub use line::Line;
pub(crate) use questions::{QuestionAsk, QuestionReply};
pub(crate) use requests::{Request, RpcError, Stopped, was_steered};
pub(crate) use session::{Block, Session};
pub use tap::{Finding, ProxiedSession, Sender, Tap};
pub(crate) use updates::{AgentUpdate, PermissionAsk};
