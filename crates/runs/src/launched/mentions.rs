//! Finds `@path`, `@path:10-20` and `@"a path"` in a prompt.

const OPENERS: &[char] = &['(', '[', '{', '`', '"', '\''];
const CLOSERS: &[char] = &['.', ',', ';', ':', '!', '?', ')', ']', '}', '`', '"', '\''];
const BRACKETS: [[char; 2]; 3] = [['(', ')'], ['[', ']'], ['{', '}']];

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Mention<'a> {
    pub(super) path: &'a str,
    /// The first and the last, counted from 1.
    pub(super) lines: Option<(u32, u32)>,
}

/// Whether each names a file is for the caller to find out.
pub(super) fn mentions(prompt: &str) -> impl Iterator<Item = Mention<'_>> {
    let starts_word = |at: &usize| {
        prompt[..*at]
            .chars()
            .next_back()
            .is_none_or(|before| before.is_whitespace() || OPENERS.contains(&before))
    };
    let signs = prompt.match_indices('@').map(|(at, _)| at).filter(starts_word);
    signs.map(|at| mention_at(&prompt[at + 1..]))
}

fn mention_at(text: &str) -> Mention<'_> {
    if let Some((path, after)) = text.strip_prefix('"').and_then(|rest| rest.split_once('"')) {
        return Mention { path, lines: first_word(after).strip_prefix(':').and_then(range) };
    }
    let word = first_word(text);
    match word.rsplit_once(':') {
        Some((path, lines)) if let Some(lines) = range(lines) => Mention { path, lines: Some(lines) },
        _ => Mention { path: word, lines: None },
    }
}

/// A bracket stays if the word itself has opened it, as in `app/[id]`.
fn first_word(text: &str) -> &str {
    let mut word = text.split(char::is_whitespace).next().unwrap_or_default();
    while let Some(rest) = word.strip_suffix(CLOSERS) {
        let closes = |[open, close]: &[char; 2]| {
            word.ends_with(*close) && rest.matches(*open).count() > rest.matches(*close).count()
        };
        if BRACKETS.iter().any(closes) {
            break;
        }
        word = rest;
    }
    word
}

fn range(text: &str) -> Option<(u32, u32)> {
    let (start, end) = text.split_once('-').unwrap_or((text, text));
    start.parse().ok().zip(end.parse().ok())
}

#[test]
fn mentions_are_found_as_people_type_them() {
    let prompt =
        "@a.py, (@src/b.py:3-5). Mail me@example.com about @\"my notes.md\":7!\r\n@c:d `@é.txt` [@app/[id]]";
    let found = Vec::from_iter(mentions(prompt).map(|mention| (mention.path, mention.lines)));
    let expected = [
        ("a.py", None),
        ("src/b.py", Some((3, 5))),
        ("my notes.md", Some((7, 7))),
        ("c:d", None),
        ("é.txt", None),
        ("app/[id]", None),
    ];
    assert_eq!(found, expected);
}
