//! The client side of the Agent Client Protocol, version 1. No other module knows its types.

mod connection;
mod requests;
mod updates;

pub(crate) use connection::{Connection, Incoming, parse_line};
pub(crate) use requests::RpcError;
pub(crate) use requests::{Abilities, Mcp, Request, Session, Stopped};
pub(crate) use updates::{AgentUpdate, PermissionAsk};
