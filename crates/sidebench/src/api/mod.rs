//! The operation registry. Routes, OpenAPI, MCP tools, scope checks and the reference all come from it.

mod context;
mod events;
mod openapi;
mod operation;
pub(crate) mod operations;
mod schemas;
mod shape;

pub(crate) use context::Call;
pub(crate) use events::{CURSOR_HEADER, EVENTS, Reset};
pub(crate) use openapi::openapi;
pub(crate) use operation::{Effect, Endpoint, Operation, route_of};
pub(crate) use operations::{Nothing, OPERATIONS};
pub(crate) use schemas::{Direction, standalone};
