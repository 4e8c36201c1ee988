//! One JSON object a line.

use std::io::{BufRead, Read};

use serde_json::Value;
use sidebench_text::parse_leniently;

use super::{MAX_MESSAGE_BYTES, Piece, stray};

pub(crate) const ENVELOPE: u32 = 1;

pub(crate) fn encode(mut message: Value) -> String {
    message["envelope"] = ENVELOPE.into();
    format!("{message}\n")
}

/// Reads until the output ends, or a line is oversized.
pub(crate) fn decode(mut output: impl BufRead, mut emit: impl FnMut(Piece)) {
    loop {
        let mut line = Vec::new();
        if !matches!(output.by_ref().take(MAX_MESSAGE_BYTES + 1).read_until(b'\n', &mut line), Ok(1..)) {
            return;
        }
        if line.len() as u64 > MAX_MESSAGE_BYTES {
            return emit(Piece::Oversized);
        }
        let json = parse_leniently::<Value>(&line);
        let message = json.ok().filter(|json| json["envelope"] == ENVELOPE && json["type"].is_string());
        if let Some(piece) = message.map(Piece::Message).or_else(|| stray(&line)) {
            emit(piece);
        }
    }
}
