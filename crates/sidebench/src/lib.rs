//! The daemon and its surfaces. Operations are declared once in `api`; `http`, `mcp` and `cli` serve them.

mod api;
mod assets;
mod blocking;
mod cli;
mod command_origin;
mod connect;
mod daemon;
#[doc(hidden)]
pub mod fuzz;
mod http;
mod mcp;
mod reference;

pub use cli::main;
pub use reference::generated_files;

const VERSION: &str = env!("CARGO_PKG_VERSION");
