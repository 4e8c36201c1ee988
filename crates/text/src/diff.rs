//! The line diff that patches, merges and line-end matching are built on.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

/// Lines, each with its line end. Only the last can lack one.
pub type Lines<'a> = [&'a str];

/// The lines `old` of the earlier text became the lines `new` of the later one. Indexes count from 0.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

pub fn split_lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

/// The edits that turn `before` into `after`, in order. At least one unchanged line lies between two edits.
pub fn edits(before: &Lines, after: &Lines) -> Vec<Edit> {
    let mut input = InternedInput::default();
    input.update_before(before.iter().copied());
    input.update_after(after.iter().copied());
    // Myers is git's default, so an ambiguous change is read the way users see it there.
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);
    let widen = |range: Range<u32>| range.start as usize..range.end as usize;
    diff.hunks().map(|hunk| Edit { old: widen(hunk.before), new: widen(hunk.after) }).collect()
}

/// Both texts without the lines that they start and end with in common.
pub fn differing_middle<'a>(before: &'a str, after: &'a str) -> (&'a str, &'a str) {
    let lines = |text: &'a str| text.split_inclusive('\n');
    let shared = |(old, new): (&str, &str)| (old == new).then_some(old.len());
    let head: usize = lines(before).zip(lines(after)).map_while(shared).sum();
    let (before, after) = (&before[head..], &after[head..]);
    let tail: usize = lines(before).rev().zip(lines(after).rev()).map_while(shared).sum();
    (&before[..before.len() - tail], &after[..after.len() - tail])
}
