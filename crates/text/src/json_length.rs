//! How much room text takes inside a JSON string, where quotes, tabs and line ends take more than they do in a file.

pub fn escaped_length(text: &str) -> usize {
    text.chars().map(escaped_width).sum()
}

/// The longest start of `text` that takes at most `room` bytes.
pub fn escaped_prefix(text: &str, room: usize) -> &str {
    let mut used = 0;
    for (at, character) in text.char_indices() {
        used += escaped_width(character);
        if used > room {
            return &text[..at];
        }
    }
    text
}

fn escaped_width(character: char) -> usize {
    match character {
        '"' | '\\' | '\n' | '\r' | '\t' | '\u{8}' | '\u{c}' => 2,
        '\0'..' ' => 6,
        _ => character.len_utf8(),
    }
}
