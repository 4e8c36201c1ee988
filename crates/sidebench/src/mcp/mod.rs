//! The operations as MCP tools, over HTTP and stdio.

mod bound;
mod extension_tools;
mod http;
mod run_names;
mod stdio;
mod tools;

pub(crate) use http::serve_http;
pub(crate) use stdio::serve_stdio;
