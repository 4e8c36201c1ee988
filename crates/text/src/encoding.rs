//! Turning a file's bytes into text and back without changing any of them.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use encoding_rs::{EncoderResult, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How a file's text is stored. UTF-16 always has a byte order mark.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Encoding {
    #[default]
    #[serde(rename = "utf-8")]
    Utf8,
    #[serde(rename = "utf-8-bom")]
    Utf8Bom,
    #[serde(rename = "utf-16le")]
    Utf16Le,
    #[serde(rename = "utf-16be")]
    Utf16Be,
    #[serde(rename = "windows-1252")]
    Windows1252,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum NotText {
    #[error("it holds NUL bytes")]
    Nul,
    #[error("its byte order mark says {0}, but the rest is not valid {0}")]
    Malformed(&'static str),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("Windows-1252 cannot hold {character:?} (U+{:04X}, line {line})", u32::from(*character))]
pub struct Unencodable {
    pub character: char,
    pub line: usize,
}

/// Decodes a whole file. Encoding the text again gives the same bytes.
pub fn decode(bytes: &[u8]) -> Result<(Cow<'_, str>, Encoding), NotText> {
    let (text, encoding) = match encoding_rs::Encoding::for_bom(bytes) {
        Some((marked, bom)) => {
            let text = marked
                .decode_without_bom_handling_and_without_replacement(&bytes[bom..])
                .ok_or(NotText::Malformed(marked.name()))?;
            let encoding = match marked {
                marked if marked == UTF_16LE => Encoding::Utf16Le,
                marked if marked == UTF_16BE => Encoding::Utf16Be,
                _ => Encoding::Utf8Bom,
            };
            (text, encoding)
        }
        None => decode_unmarked(bytes),
    };
    if text.contains('\0') { Err(NotText::Nul) } else { Ok((text, encoding)) }
}

/// The first character beyond ASCII that `new` has more of than `old`, with its line's number. Lines that were only
/// moved or copied do not count.
pub fn first_added_beyond_ascii(old: &str, new: &str) -> Option<(usize, char)> {
    let [old_lines, new_lines] = [old, new].map(|text| HashSet::<&str>::from_iter(text.lines()));
    let mut spare: HashMap<char, usize> = HashMap::new();
    for character in old.lines().filter(|line| !new_lines.contains(line)).flat_map(str::chars) {
        *spare.entry(character).or_default() += 1;
    }
    for (number, line) in (1..).zip(new.lines()).filter(|(_, line)| !old_lines.contains(line)) {
        for character in line.chars().filter(|character| !character.is_ascii()) {
            match spare.get_mut(&character) {
                Some(count @ 1..) => *count -= 1,
                _ => return Some((number, character)),
            }
        }
    }
    None
}

/// For bytes that do not start a file, and so have no byte order mark.
pub fn decode_unmarked(bytes: &[u8]) -> (Cow<'_, str>, Encoding) {
    match UTF_8.decode_without_bom_handling_and_without_replacement(bytes) {
        Some(text) => (text, Encoding::Utf8),
        None => (WINDOWS_1252.decode_without_bom_handling(bytes).0, Encoding::Windows1252),
    }
}

/// Decodes the start of a longer file, which may have been cut inside a character.
pub fn decode_beginning(bytes: &[u8]) -> Result<(Cow<'_, str>, Encoding), NotText> {
    (0..=bytes.len().min(3))
        .filter_map(|cut| decode(&bytes[..bytes.len() - cut]).ok())
        .find(|(_, encoding)| *encoding != Encoding::Windows1252)
        .map_or_else(|| decode(bytes), Ok)
}

impl Encoding {
    pub fn has_bom(self) -> bool {
        matches!(self, Self::Utf8Bom | Self::Utf16Le | Self::Utf16Be)
    }

    pub fn encode(self, text: &str) -> Result<Vec<u8>, Unencodable> {
        let utf16 = || "\u{feff}".encode_utf16().chain(text.encode_utf16());
        Ok(match self {
            Self::Utf8 => text.as_bytes().to_vec(),
            Self::Utf8Bom => ["\u{feff}", text].concat().into_bytes(),
            Self::Utf16Le => utf16().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => utf16().flat_map(u16::to_be_bytes).collect(),
            Self::Windows1252 => {
                let mut bytes = Vec::with_capacity(text.len() + 1);
                let (result, read) = WINDOWS_1252
                    .new_encoder()
                    .encode_from_utf8_to_vec_without_replacement(text, &mut bytes, true);
                if let EncoderResult::Unmappable(character) = result {
                    return Err(Unencodable { character, line: text[..read].lines().count() });
                }
                bytes
            }
        })
    }
}
