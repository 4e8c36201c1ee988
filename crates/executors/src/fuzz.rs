//! Lets the fuzzer call this crate's parsers. Each function panics if its input shows a fault.

use crate::pipe::mux::read_frames;
use crate::pipe::wire::{self, Request};

pub fn pipe(bytes: &[u8]) {
    read_frames(bytes, |_| true);
    let _ = wire::receive::<Request>(bytes);
}
