//! What the daemon and the helper say to each other. `mux` makes many streams of the one pipe, and each stream
//! carries one request of `wire`.

pub(crate) mod duplex;
pub(crate) mod mux;
pub(crate) mod processes;
pub(crate) mod transfers;
pub(crate) mod wire;
