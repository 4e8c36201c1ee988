//! Canvases: small web apps that an extension serves on loopback, and that an agent drives through actions.
//!
//! `discovery` finds extensions, and `launch` starts one as a `child`, which speaks `rpc` or the `line_protocol`. A
//! `session` is a child with its instances. `registry` holds the sessions, and `instances`, `prompts`, `relay`, `tools`
//! and `hooks` are what is done with them. Runs are only read from the store: the binary does the steering.

mod address;
mod child;
mod contract;
mod discovery;
#[doc(hidden)]
pub mod fuzz;
mod hooks;
mod input;
mod instances;
mod launch;
mod line_protocol;
mod listing;
mod log;
mod prompts;
mod registry;
mod relay;
mod rpc;
mod session;
mod shared;
mod slot;
mod state;
mod tools;
mod wire;

pub use contract::{Action, Declaration, PROTOCOL_VERSION, Tool};
pub use discovery::WORKSPACE_FOLDERS;
pub use instances::{Closed, InvokeRequest, Invoked, OpenRequest, Opened};
pub use launch::{Host, Sdk};
pub use listing::{Actions, Listing};
pub use log::{CanvasLogged, Logs};
pub use registry::Canvases;
pub use shared::CanvasUpdated;
pub use shared::Sent;
pub use slot::Described;
pub use state::Instance;
pub use tools::{OfferedTool, ToolRequest, ToolResult};
