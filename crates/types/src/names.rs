//! Paths and sizes as text.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

/// A byte that is not UTF-8 is written as the private-use character this far above it.
const ESCAPES: u32 = 0x10_FF00;

/// Writes a path as text without losing any of its bytes.
pub fn escape_path(path: &Path) -> String {
    let mut text = String::new();
    for chunk in path.as_os_str().as_encoded_bytes().utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().filter_map(|byte| char::from_u32(ESCAPES + u32::from(*byte))));
    }
    text
}

pub fn unescape_path(text: &str) -> PathBuf {
    let mut bytes = Vec::new();
    for character in text.chars() {
        match escaped_byte(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    OsString::from_vec(bytes).into()
}

/// Whether the text stands for a path that is not UTF-8.
pub fn is_escaped(text: &str) -> bool {
    text.chars().any(|character| escaped_byte(character).is_some())
}

/// An ASCII byte is never escaped, so no text can stand for a slash or a dot that it does not show.
fn escaped_byte(character: char) -> Option<u8> {
    u8::try_from(u32::from(character).checked_sub(ESCAPES)?).ok().filter(|byte| !byte.is_ascii())
}

pub fn size_in_words(bytes: u64) -> String {
    match bytes {
        1 => "1 byte".into(),
        0..1_000 => format!("{bytes} bytes"),
        1_000..999_950 => format!("{:.1} kB", bytes as f64 / 1e3),
        999_950..999_950_000 => format!("{:.1} MB", bytes as f64 / 1e6),
        _ => format!("{:.1} GB", bytes as f64 / 1e9),
    }
}

#[test]
fn a_name_that_is_not_utf8_survives_as_text() {
    let path = PathBuf::from(OsString::from_vec(b"caf\xe9/\xf0\x9f\x98 \xc3\xa9".to_vec()));
    let text = escape_path(&path);
    assert!(is_escaped(&text) && !is_escaped("café"));
    assert_eq!(unescape_path(&text), path);
    assert_eq!(unescape_path("\u{10ff2f}"), Path::new("\u{10ff2f}"));
}
