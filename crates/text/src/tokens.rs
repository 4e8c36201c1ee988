//! A line as the tokens that a formatter leaves alone.

const QUOTE: &str = "\"";

/// Appends words, signs and the insides of quoted strings. Spacing, commas and semicolons give no token, and both
/// kinds of quote give the same one.
pub(crate) fn push_tokens<'a>(line: &'a str, tokens: &mut Vec<&'a str>) {
    push_all_but(&[',', ';'], line, tokens);
}

pub(crate) fn push_tokens_and_commas<'a>(line: &'a str, tokens: &mut Vec<&'a str>) {
    push_all_but(&[';'], line, tokens);
}

fn push_all_but<'a>(skipped: &[char], line: &'a str, tokens: &mut Vec<&'a str>) {
    let mut at = 0;
    while let Some(first) = line[at..].chars().next() {
        let rest = &line[at..];
        let mut length = first.len_utf8();
        if is_word(first) {
            length = rest.find(|it| !is_word(it)).unwrap_or(rest.len());
            tokens.push(&rest[..length]);
        } else if matches!(first, '"' | '\'') {
            tokens.push(QUOTE);
            if let Some(inside) = quoted(&line[..at], rest) {
                // Changing the kind of quote changes which of those inside are escaped.
                for part in inside.split(['"', '\'']) {
                    tokens.extend([part.strip_suffix('\\').unwrap_or(part), QUOTE]);
                }
                length += inside.len() + 1;
            }
        } else if !first.is_whitespace() && !skipped.contains(&first) {
            tokens.push(&rest[..length]);
        }
        at += length;
    }
}

/// By how much a token that formatters add when they wrap a line deepens the brackets. `None` for any other token.
pub(crate) fn bracket_step(token: &str) -> Option<isize> {
    match token {
        "(" | "{" => Some(1),
        ")" | "}" => Some(-1),
        "\\" => Some(0),
        _ => None,
    }
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The inside of the string that `rest` starts with, if it ends on this line.
fn quoted<'a>(before: &str, rest: &'a str) -> Option<&'a str> {
    let quote = rest.as_bytes()[0];
    // Rust's lifetimes open no string, and nor does an apostrophe. `f'…'` and `rb'…'` do.
    let word = &before[before.trim_end_matches(is_word).len()..];
    if quote == b'\'' && (before.ends_with(['&', '<']) || !word.chars().all(|it| "bfruBFRU".contains(it))) {
        return None;
    }
    let mut is_escaped = false;
    for (at, byte) in rest.bytes().enumerate().skip(1) {
        if byte == quote && !is_escaped {
            return Some(&rest[1..at]);
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    None
}
