//! The operation registry. Routes, OpenAPI, MCP tools, scope checks and the reference all come from it.

mod context;
mod openapi;
mod operation;
mod operations;
mod schemas;
mod shape;

pub(crate) use context::Call;
pub(crate) use openapi::{EVENTS, openapi};
pub(crate) use operation::{Effect, Operation};
pub(crate) use operations::OPERATIONS;
pub(crate) use schemas::{Direction, standalone};
