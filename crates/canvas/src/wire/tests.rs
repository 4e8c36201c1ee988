//! However the output is cut into reads, each decoder gives back what was written.

use std::io::{self, BufReader, Read};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use super::{MAX_MESSAGE_BYTES, Piece, frames, lines};

/// Gives its bytes in reads of these sizes, over and over.
struct Chunked<'a>(&'a [u8], std::iter::Cycle<std::slice::Iter<'a, usize>>);

impl Read for Chunked<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let most = self.1.next().map_or(1, |size| *size).min(buffer.len());
        self.0.read(&mut buffer[..most])
    }
}

fn both(bytes: &[u8], sizes: &[usize]) -> [Vec<Piece>; 2] {
    let mut framed = Vec::new();
    let mut lined = Vec::new();
    let output = || BufReader::new(Chunked(bytes, sizes.iter().cycle()));
    frames::decode(output(), |piece| framed.push(piece));
    lines::decode(output(), |piece| lined.push(piece));
    [framed, lined]
}

fn sizes() -> impl Strategy<Value = Vec<usize>> {
    prop::collection::vec(1..40usize, 1..8)
}

/// Text that looks like the protocol, inside a message.
fn payload() -> impl Strategy<Value = String> {
    "(Content-Length: 5\r\n\r\n|\\{\"jsonrpc\"|[a-z \né😀]){0,12}"
}

fn strays() -> impl Strategy<Value = Option<String>> {
    prop::option::of("(Content-Length|\\{\"id\":1\\}|\\{\"envelope\":2,\"type\":\"log\"\\}|[a-z0-9é😀]){1,5}")
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(0x5eed), failure_persistence: None, ..Config::default() })]

    #[test]
    fn frames_come_back_with_the_strays_around_and_inside_them(
        written in prop::collection::vec((strays(), strays(), payload(), "\n?"), 0..6),
        sizes in sizes(),
    ) {
        let (mut output, mut expected) = (String::new(), Vec::new());
        for (before, inside, payload, end) in written {
            let message = json!({ "jsonrpc": "2.0", "params": payload });
            let frame = frames::encode(&message);
            let (header, body) = frame.split_at(frame.len() - message.to_string().len());
            let printed = |stray: &Option<String>| stray.as_ref().map(|it| it.clone() + &end).unwrap_or_default();
            output += &format!("{}{header}{}{body}", printed(&before), printed(&inside));
            expected.extend(before.into_iter().chain(inside).map(Piece::Stray).chain([Piece::Message(message)]));
        }
        prop_assert_eq!(&both(output.as_bytes(), &sizes)[0], &expected);
    }

    #[test]
    fn lines_come_back_with_any_line_end_and_without_the_last(
        written in prop::collection::vec((strays(), payload(), "\n|\r\n|\n\n"), 0..6),
        bom in "\u{feff}?",
        sizes in sizes(),
    ) {
        let (mut output, mut expected) = (String::new(), Vec::new());
        for (stray, payload, end) in written {
            let message = json!({ "type": "log", "message": payload, "envelope": 1 });
            output.extend(stray.iter().map(|stray| stray.clone() + &end));
            output += &format!("{bom}{}{end}", lines::encode(message.clone()).trim_end());
            expected.extend(stray.map(Piece::Stray).into_iter().chain([Piece::Message(message)]));
        }
        prop_assert_eq!(&both(output.trim_end().as_bytes(), &sizes)[1], &expected);
    }

    #[test]
    fn junk_decodes_alike_however_it_is_cut(
        junk in "(Content-Length: [0-9]{0,2}\r\n|\\{\"jsonrpc\"|\\}|\r|\n|.){0,30}",
        cut in 0..200usize,
        sizes in sizes(),
    ) {
        let bytes = &junk.as_bytes()[..cut.min(junk.len())];
        prop_assert_eq!(both(bytes, &sizes), both(bytes, &[usize::MAX]));
    }
}

#[test]
fn a_header_is_found_at_the_end_of_a_stray_of_any_length() {
    let message = json!({ "jsonrpc": "2.0" });
    for length in 8160..8200 {
        let output = "x".repeat(length) + &frames::encode(&message);
        assert_eq!(both(output.as_bytes(), &[4096])[0].last(), Some(&Piece::Message(message.clone())));
    }
}

#[test]
fn an_oversized_message_ends_the_reading() {
    for length in [(MAX_MESSAGE_BYTES + 1).to_string(), "9".repeat(30)] {
        assert_eq!(
            both(format!("Content-Length: {length}\r\n\r\nrest").as_bytes(), &[64])[0],
            [Piece::Oversized]
        );
    }
    let mut pieces = Vec::new();
    lines::decode(BufReader::new(io::repeat(b'x')), |piece| pieces.push(piece));
    assert_eq!(pieces, [Piece::Oversized]);
}
