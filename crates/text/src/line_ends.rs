//! Keeping a file's line ends when the text that is sent back has only LF.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::diff::{edits, split_lines};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LineEnding {
    Lf,
    Crlf,
}

/// The line ends that a text has. Text without any counts as `lf`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LineEndings {
    Lf,
    Crlf,
    Mixed,
}

impl LineEnding {
    /// Gives every line this end. A CR that no LF follows is text, and stays.
    pub fn apply(self, text: &str) -> Cow<'_, str> {
        match (self, LineEndings::of(text)) {
            (Self::Lf, LineEndings::Lf) | (Self::Crlf, LineEndings::Crlf) => text.into(),
            (Self::Lf, _) => text.replace("\r\n", "\n").into(),
            (Self::Crlf, _) => text.replace("\r\n", "\n").replace('\n', "\r\n").into(),
        }
    }
}

impl LineEndings {
    pub fn of(text: &str) -> Self {
        match text.matches("\r\n").count() {
            0 => Self::Lf,
            crlf if crlf == text.matches('\n').count() => Self::Crlf,
            _ => Self::Mixed,
        }
    }
}

/// Gives LF-only `text` the line ends of `original`. Text that has a CRLF is taken to mean what it says.
pub fn with_line_ends_of<'a>(text: &'a str, original: &str) -> Cow<'a, str> {
    if text.contains("\r\n") { text.into() } else { restore_line_ends(text, original) }
}

/// Gives `text` the line ends of `disk`, since converting them as a whole changes no line.
pub fn in_style_of<'a>(text: &'a str, disk: &str) -> Cow<'a, str> {
    match (LineEndings::of(text), LineEndings::of(disk)) {
        (LineEndings::Lf, LineEndings::Crlf) => LineEnding::Crlf.apply(text),
        (LineEndings::Crlf, LineEndings::Lf) if disk.contains('\n') => LineEnding::Lf.apply(text),
        _ => text.into(),
    }
}

/// An unchanged line gets its own end back; a new one ends like the line it replaces or follows.
pub(crate) fn restore_line_ends<'a>(text: &'a str, original: &str) -> Cow<'a, str> {
    match LineEndings::of(original) {
        LineEndings::Lf => return text.into(),
        LineEndings::Crlf => return text.replace('\n', "\r\n").into(),
        LineEndings::Mixed => {}
    }
    let own = split_lines(original);
    let plain = LineEnding::Lf.apply(original);
    let lines = split_lines(text);
    let last_ended = own.len() - 1 - usize::from(!original.ends_with('\n'));
    let mut restored = String::with_capacity(original.len());
    let mut kept_from = 0;
    for edit in edits(&split_lines(&plain), &lines) {
        restored.extend(own[kept_from..edit.old.start].iter().copied());
        for (offset, line) in lines[edit.new].iter().enumerate() {
            let model = (edit.old.start + offset).min(edit.old.end.saturating_sub(1)).min(last_ended);
            match line.strip_suffix('\n') {
                Some(body) if own[model].ends_with("\r\n") => restored.extend([body, "\r\n"]),
                _ => restored.push_str(line),
            }
        }
        kept_from = edit.old.end;
    }
    restored.extend(own[kept_from..].iter().copied());
    restored.into()
}

/// Whether two texts differ at most in what editors hide: line ends, the last one too, and a byte order mark.
pub fn have_same_lines(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|text| text.trim_start_matches('\u{feff}').lines());
    one.eq(other)
}
