//! A change as the weave takes it in: from a stored patch, or from the texts on both sides.

use std::ops::Range;

use crate::diff::{edits, split_lines};
use crate::patch::Hunk;

/// The lines `old` of the earlier text give way to `added`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Splice<'a> {
    pub(super) old: Range<usize>,
    pub(super) added: Vec<&'a str>,
}

impl<'a> Splice<'a> {
    pub fn between(before: &str, after: &'a str) -> Vec<Self> {
        let new = split_lines(after);
        let splice = |edit: crate::Edit| Self { old: edit.old, added: new[edit.new].to_vec() };
        edits(&split_lines(before), &new).into_iter().map(splice).collect()
    }

    /// Reads a whole patch of [`crate::unified_diff`], which is far quicker than diffing again.
    pub fn from_patch(patch: &'a str) -> Vec<Self> {
        let mut splices: Vec<Self> = Vec::new();
        let (mut at, mut previous) = (0, ' ');
        for line in patch.split_inclusive('\n').skip_while(|line| !line.starts_with('@')) {
            let sign = line.chars().next().unwrap_or(' ');
            if matches!(sign, '-' | '+') && splices.last().is_none_or(|last| last.old.end != at) {
                splices.push(Self { old: at..at, added: vec![] });
            }
            match (sign, splices.last_mut()) {
                ('@', _) => {
                    // Only a damaged patch goes backwards.
                    let start = |hunk: Hunk| hunk.old_start.saturating_sub(usize::from(hunk.old_lines > 0));
                    at = Hunk::from_header(line).map_or(at, start).max(at)
                }
                ('-', Some(splice)) => (at, splice.old.end) = (at + 1, at + 1),
                ('+', Some(splice)) => splice.added.push(&line[1..]),
                ('\\', Some(splice)) if previous == '+' => {
                    splice.added.last_mut().into_iter().for_each(|last| *last = last.trim_end_matches('\n'));
                }
                (' ', _) => at += 1,
                _ => {}
            }
            previous = sign;
        }
        splices
    }
}
