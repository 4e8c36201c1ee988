//! JSON-RPC with `Content-Length` headers, on an output that `console.log` shares. The SDK writes a header and its body
//! in two steps, so other output can come between them. A body is therefore recognised by how it starts.

use std::io::{BufRead, Read};

use serde_json::Value;
use sidebench_text::parse_leniently;

use super::{MAX_MESSAGE_BYTES, Piece, stray};
use crate::log::MAX_ENTRY_BYTES;

const HEADER: &[u8] = b"Content-Length: ";
const BODY_START: &[u8] = br#"{"jsonrpc""#;

pub(crate) fn encode(message: &Value) -> String {
    let body = message.to_string();
    format!("Content-Length: {}\r\n\r\n{body}", body.len())
}

/// Reads until the output ends, or a message is oversized.
pub(crate) fn decode(mut output: impl BufRead, mut emit: impl FnMut(Piece)) {
    let mut line = Vec::new();
    let mut announced = None::<u64>;
    let mut byte = [0];
    let mut emit = |piece: Option<Piece>| {
        if let Some(piece) = piece {
            emit(piece);
        }
    };
    while output.read_exact(&mut byte).is_ok() {
        line.push(byte[0]);
        if let Some(length) = announced.take_if(|_| line.ends_with(BODY_START)) {
            let mut body = line.split_off(line.len() - BODY_START.len());
            emit(stray(&line));
            let _ = output.by_ref().take(length.saturating_sub(body.len() as u64)).read_to_end(&mut body);
            emit(parse_leniently(&body).ok().map(Piece::Message).or_else(|| stray(&body)));
            line.clear();
        } else if byte == *b"\n" {
            let (before, length) =
                split_header(&line).map_or((&line[..], None), |(before, it)| (before, Some(it)));
            emit(stray(before));
            if length.is_some_and(|length| length > MAX_MESSAGE_BYTES) {
                return emit(Some(Piece::Oversized));
            }
            announced = length.or(announced);
            line.clear();
        } else if line.len() == 2 * MAX_ENTRY_BYTES {
            // The second half stays, since a header may have begun in it.
            emit(stray(line.drain(..MAX_ENTRY_BYTES).as_slice()));
        }
    }
    emit(stray(&line));
}

/// Splits a header line into what was printed before the header, and the length that it gives.
fn split_header(line: &[u8]) -> Option<(&[u8], u64)> {
    let line = line.strip_suffix(b"\r\n")?;
    let (start, digits) = line.split_at(line.iter().rposition(|byte| !byte.is_ascii_digit())? + 1);
    let before = start.strip_suffix(HEADER).filter(|_| !digits.is_empty())?;
    Some((before, String::from_utf8_lossy(digits).parse().unwrap_or(u64::MAX)))
}
