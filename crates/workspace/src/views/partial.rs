//! Views of files that an agent has read only in part.

use std::ops::Range;

use sidebench_text::{Lines, edits, split_lines};

/// The first stretch of `unread` lines that going from `base` to `text` would change or drop.
pub(crate) fn unread_and_touched(base: &str, text: &str, unread: &[Range<usize>]) -> Option<Range<usize>> {
    if unread.is_empty() {
        return None;
    }
    let base = split_lines(base);
    let edits = edits(&base, &split_lines(text));
    // An insertion needs a line that was read on one side of it.
    let touches = |old: &Range<usize>, lines: &Range<usize>| {
        if old.is_empty() {
            (lines.start < old.start || lines.start == 0) && (old.end < lines.end || lines.end == base.len())
        } else {
            old.start < lines.end && lines.start < old.end
        }
    };
    unread.iter().find(|lines| edits.iter().any(|edit| touches(&edit.old, lines))).cloned()
}

/// `believed`, with those of the edits that lead to `lines` which lie wholly in what was shown.
pub(super) fn with_shown_edits(believed: &str, lines: &Lines, shown: &Range<usize>) -> String {
    let old = split_lines(believed);
    let mut text = String::with_capacity(believed.len());
    let mut done = 0;
    for edit in edits(&old, lines) {
        // A deletion shows only between two lines that were shown, or at the file's edge.
        let around = edit.new.start.saturating_sub(1)..(edit.new.end + 1).min(lines.len());
        let needed = if edit.new.is_empty() { &around } else { &edit.new };
        if shown.start <= needed.start && needed.end <= shown.end {
            text.extend(old[done..edit.old.start].iter().chain(&lines[edit.new]).copied());
            done = edit.old.end;
        }
    }
    text.extend(old[done..].iter().copied());
    text
}

/// The parts of `ranges` that lie outside `cut`.
pub(super) fn without(ranges: &[Range<usize>], cut: &Range<usize>) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    for range in ranges {
        parts.push(range.start..range.end.min(cut.start));
        parts.push(range.start.max(cut.end)..range.end);
    }
    parts.retain(|part| !part.is_empty());
    parts
}
