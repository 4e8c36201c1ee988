//! Lets the fuzzer call this crate's parsers. Each function panics if its input shows a fault.

use serde_json::json;

use crate::wire::{Piece, frames, lines};

pub fn extension_output(bytes: &[u8]) {
    frames::decode(bytes, drop);
    lines::decode(bytes, drop);

    let message = json!({ "jsonrpc": "2.0", "params": String::from_utf8_lossy(bytes) });
    let mut pieces = Vec::new();
    frames::decode(frames::encode(&message).as_bytes(), |piece| pieces.push(piece));
    assert_eq!(pieces, [Piece::Message(message)]);
}
