//! The conversations of an agent that an editor talks to through `sidebench acp`, which relays what happens in them.

mod relay;
mod request;
mod tracer;

pub use request::{Happening, RelayAnswer, RelayRequest, Relayed};
pub(crate) use tracer::ProxyTracers;
