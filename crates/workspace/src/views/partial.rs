//! Views of files that an agent has read only in part.

use std::ops::Range;

use sidebench_text::{edits, split_lines};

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
