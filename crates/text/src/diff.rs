//! The line diff that patches, merges and line-end matching are built on.

use std::collections::HashMap;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

/// How many equal lines the diff is shown on each side of a change, along which it may slide that to a better place.
const SLIDING_ROOM: usize = 200;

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
    if before.is_empty() != after.is_empty() {
        return vec![Edit { old: 0..before.len(), new: 0..after.len() }];
    }
    // Most changes are small, and comparing the lines around one is far quicker than hashing them.
    let head = before.iter().zip(after).take_while(|(old, new)| old == new).count();
    let tails = before[head..].iter().rev().zip(after[head..].iter().rev());
    let tail = tails.take_while(|(old, new)| old == new).count().saturating_sub(SLIDING_ROOM);
    let head = head.saturating_sub(SLIDING_ROOM);
    let mut input = InternedInput::default();
    input.update_before(before[head..before.len() - tail].iter().copied());
    input.update_after(after[head..after.len() - tail].iter().copied());
    // Myers is git's default, so an ambiguous change is read the way users see it there.
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);
    let widen = |range: Range<u32>| head + range.start as usize..head + range.end as usize;
    diff.hunks().map(|hunk| Edit { old: widen(hunk.before), new: widen(hunk.after) }).collect()
}

/// The pairs of an old and a new line that these edits leave as they are. The earlier text has `old_lines` lines.
pub fn matching_lines(edits: &[Edit], old_lines: usize) -> Vec<(usize, usize)> {
    let mut pairs = Vec::new();
    let mut old = 0;
    let mut new = 0;
    for edit in edits {
        pairs.extend((old..edit.old.start).zip(new..));
        (old, new) = (edit.old.end, edit.new.end);
    }
    pairs.extend((old..old_lines).zip(new..));
    pairs
}

/// Both texts without the lines that they start and end with in common.
pub fn differing_middle<'a>(before: &'a str, after: &'a str) -> (&'a str, &'a str) {
    let lines = |text: &'a str| text.split_inclusive('\n');
    let shared = |(old, new): (&str, &str)| (old == new).then_some(old.len());
    let head: usize = lines(before).zip(lines(after)).map_while(shared).sum();
    let before = &before[head..];
    let after = &after[head..];
    let tail: usize = lines(before).rev().zip(lines(after).rev()).map_while(shared).sum();
    (&before[..before.len() - tail], &after[..after.len() - tail])
}

/// The share of the longer text that is in lines which both have, from 0 to 1. Syntax does not count.
pub fn likeness(one: &str, other: &str) -> f64 {
    let mut copies: HashMap<&str, usize> = HashMap::new();
    for line in one.lines() {
        *copies.entry(line.trim()).or_default() += 1;
    }
    let mut shared = 0;
    for line in other.lines().map(str::trim) {
        if let Some(left @ 1..) = copies.get_mut(line) {
            *left -= 1;
            shared += line.len();
        }
    }
    let size = |text: &str| text.lines().map(|line| line.trim().len()).sum::<usize>();
    shared as f64 / size(one).max(size(other)).max(1) as f64
}
