//! The Agent Client Protocol, version 1, as a client and as a listener between an editor and its agent. No other module knows its types.

mod connection;
mod line;
mod requests;
mod tap;
mod updates;

pub(crate) use connection::{Connection, Incoming, parse_line};
pub use line::Line;
pub(crate) use requests::RpcError;
pub(crate) use requests::{Abilities, Mcp, Request, Session, Stopped};
pub use tap::{Finding, ProxiedSession, Sender, Tap};
pub(crate) use updates::{AgentUpdate, PermissionAsk};
