//! Splits a child's output into messages and all else that it printed.

pub(crate) mod frames;
pub(crate) mod lines;
#[cfg(test)]
mod tests;

use serde_json::Value;

pub(crate) const MAX_MESSAGE_BYTES: u64 = 16 << 20;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Piece {
    Message(Value),
    /// A line, or a part of a long one. It is never blank.
    Stray(String),
    /// Nothing that follows can be trusted to start a message.
    Oversized,
}

pub(crate) fn stray(bytes: &[u8]) -> Option<Piece> {
    Some(String::from_utf8_lossy(bytes).trim_end().to_owned())
        .filter(|text| !text.is_empty())
        .map(Piece::Stray)
}
