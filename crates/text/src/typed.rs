//! Tells a file that a command typed out from one that it computed from the disk.
//!
//! Only words are compared, since quoting and escapes make a command's text differ from what it writes.

use std::collections::{HashMap, HashSet};

/// Whether going from `before` to `after` took nothing from `before`, because `typed`, the text in the command, has it all.
///
/// If the command `surely_wrote` it, some new words may be the values of variables. Otherwise they are someone else's.
pub fn is_typed_out(typed: &str, before: &str, after: &str, surely_wrote: bool) -> bool {
    let typed = words(typed);
    let written = words(after);
    let mut unused: HashMap<&str, usize> = HashMap::new();
    for word in &typed {
        *unused.entry(word).or_default() += 1;
    }
    let mut take =
        |word: &str| unused.get_mut(word).filter(|left| **left > 0).map(|left| *left -= 1).is_some();

    let found = written.iter().filter(|word| take(word)).count();
    if found * 2 <= written.len() || found < written.len() && !surely_wrote {
        return false;
    }
    let old: HashSet<&str> = before.lines().collect();
    if !has_in_order(&typed, after.lines().filter(|line| old.contains(line))) {
        return false;
    }
    // A script that also quotes all that it removed is a replacement, in a file so short that it quotes the rest too.
    let new: HashSet<&str> = after.lines().collect();
    let removed: Vec<&str> = before.lines().filter(|line| !new.contains(line)).flat_map(words).collect();
    removed.is_empty() || !removed.into_iter().all(take)
}

fn has_in_order<'a>(mut typed: &[&str], lines: impl Iterator<Item = &'a str>) -> bool {
    for line in lines.map(words).filter(|line| !line.is_empty()) {
        match typed.windows(line.len()).position(|part| part == line) {
            Some(start) => typed = &typed[start + line.len()..],
            None => return false,
        }
    }
    true
}

/// The runs of letters and digits. The character after a backslash may be an escape, and so belongs to no word.
fn words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for (index, piece) in text.split('\\').enumerate() {
        let piece =
            if index == 0 { piece } else { piece.strip_prefix(char::is_alphanumeric).unwrap_or(piece) };
        words.extend(piece.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty()));
    }
    words
}
