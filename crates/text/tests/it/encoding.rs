//! Bytes to text and back.

use proptest::collection::vec;
use proptest::prelude::*;
use sidebench_text::{Encoding, NotText, Unencodable, decode, decode_beginning};

#[track_caller]
fn check(bytes: &[u8], text: &str, encoding: Encoding) {
    assert_eq!(decode(bytes), Ok((text.into(), encoding)));
    assert_eq!(encoding.encode(text).unwrap(), bytes);
}

#[test]
fn a_bom_decides_and_anything_else_is_utf8_or_windows_1252() {
    check(b"", "", Encoding::Utf8);
    check(b"caf\xc3\xa9", "café", Encoding::Utf8);
    check(b"\xef\xbb\xbfhi", "hi", Encoding::Utf8Bom);
    check(b"\xff\xfeh\0i\0", "hi", Encoding::Utf16Le);
    check(b"\xfe\xff\0h\xd8\x3d\xde\x00", "h😀", Encoding::Utf16Be);
    check(b"caf\xe9 \x80\x81", "café €\u{81}", Encoding::Windows1252);
}

#[test]
fn what_would_not_round_trip_is_not_text() {
    assert_eq!(decode(b"a\0b"), Err(NotText::Nul));
    assert_eq!(decode(b"\xff\xfe\0\0h\0\0\0"), Err(NotText::Nul));
    assert_eq!(decode(b"\xff\xfeh\0i"), Err(NotText::Malformed("UTF-16LE")));
    assert_eq!(decode(b"\xef\xbb\xbfcaf\xe9"), Err(NotText::Malformed("UTF-8")));
}

#[test]
fn an_unencodable_character_is_named_with_its_line() {
    assert_eq!(Encoding::Windows1252.encode("é\n→\n"), Err(Unencodable { character: '→', line: 2 }));
}

#[test]
fn a_beginning_may_end_inside_a_character() {
    assert_eq!(decode_beginning(b"\xc3\xa9\xf0\x9f\x98"), Ok(("é".into(), Encoding::Utf8)));
    assert_eq!(decode_beginning(b"\xff\xfeh\0\x3d\xd8\x00"), Ok(("h".into(), Encoding::Utf16Le)));
    assert_eq!(decode_beginning(b"caf\xe9 au lait"), Ok(("café au lait".into(), Encoding::Windows1252)));
}

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn whatever_decodes_encodes_to_the_same_bytes(
        bom in prop::sample::select(vec![&b""[..], b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"]),
        rest in vec(1..=255u8, 0..12),
    ) {
        let bytes = [bom, &rest].concat();
        match decode(&bytes) {
            Ok((text, encoding)) => prop_assert_eq!(encoding.encode(&text).unwrap(), bytes.clone()),
            Err(_) => prop_assert!(bytes[0] >= 0xef, "only a BOM can make text without NULs invalid"),
        }
    }
}
