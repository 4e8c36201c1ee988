//! JSON as Node writes it, which can hold half of a surrogate pair where a string was cut.

use serde::de::DeserializeOwned;

/// Parses JSON. Half of a surrogate pair, and bytes that are not UTF-8, become the replacement character.
pub fn parse_leniently<T: DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<T> {
    serde_json::from_slice(bytes).or_else(|_| {
        let mut text = String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').to_owned();
        let unit =
            |text: &str, at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
        let mut from = 0;
        while let Some(at) = text.get(from..).and_then(|rest| rest.find('\\')).map(|offset| from + offset) {
            from = at + 2;
            match (unit(&text, at), unit(&text, at + 6)) {
                (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => from = at + 12,
                (Some(0xd800..=0xdfff), _) => text.replace_range(at..at + 6, "\\ufffd"),
                _ => {}
            }
        }
        serde_json::from_str(&text)
    })
}

#[test]
fn only_lone_halves_are_replaced() {
    let parsed = parse_leniently::<String>(br#""\ud83d \ud83d\ude00 \ude00 \\ud83d""#);
    assert_eq!(parsed.ok().as_deref(), Some("\u{fffd} 😀 \u{fffd} \\ud83d"));
}
