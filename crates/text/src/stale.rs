//! Tells which version of a file a write started from, and mends one that started from an old version.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strsim::sorensen_dice;

use crate::diff::{Edit, Lines, edits, split_lines};
use crate::line_ends::{in_style_of, with_line_ends_of};
use crate::merge::{Region, is_telling, merge, merge_joining};

/// How many of a tool's inputs are tried, since trying every pair is quadratic.
const INPUTS_TRIED: usize = 8;
/// How many lines of an edit are compared, since comparing every old line with every new one is quadratic.
const LINES_COMPARED: usize = 16;
/// The share of its pairs of letters that an edited line keeps.
const LEAST_EDIT_LIKENESS: f64 = 0.5;

/// Lines that two writers changed in different ways.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Clash {
    /// What both started from.
    pub base: String,
    /// The edit that is on disk: the earlier one, or the person's if their editor saved last.
    pub kept: String,
    /// The other one, which is not.
    pub dropped: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mended {
    pub text: String,
    pub clashes: Vec<Clash>,
}

/// Which of `versions`, given oldest first, `written` started from. `None` stands for `view`, the text that the
/// writer believed the file to hold.
pub fn base_in_view(view: &str, versions: &[&str], written: &str) -> Option<usize> {
    let view = bare_lines(view);
    let written = bare_lines(written);
    let known: HashSet<&str> = view.iter().copied().collect();
    let mut base = None;
    let mut least = distance(&view, &unformatted(&view, &written, &known));
    for (index, version) in versions.iter().enumerate() {
        let version = bare_lines(version);
        let written = unformatted(&version, &written, &known);
        let distance = distance(&version, &written);
        if distance <= least && !takes_back(&view, &version, &written) {
            (base, least) = (Some(index), distance);
        }
    }
    base
}

/// The lines added plus removed on the way from one text to another. One that was only reformatted is neither.
pub fn line_distance(from: &str, to: &str) -> usize {
    let from = bare_lines(from);
    let to = bare_lines(to);
    distance(&from, &unformatted(&from, &to, &HashSet::new()))
}

/// Whether the inputs of a tool spell out the whole of a change, as a replacement or a patch. Then it is not stale.
pub fn spells_out(inputs: &[String], before: &str, after: &str) -> bool {
    let texts = || inputs.iter().take(INPUTS_TRIED).map(|input| with_line_ends_of(input, before));
    let replaces = texts().filter(|old| !old.is_empty() && before.contains(&**old)).any(|old| {
        texts().any(|new| before.replacen(&*old, &new, 1) == after || before.replace(&*old, &new) == after)
    });
    replaces || holds_patch(inputs, before, after)
}

/// Whether the inputs hold a patch with every line that was removed and added.
fn holds_patch(inputs: &[String], before: &str, after: &str) -> bool {
    let before = bare_lines(before);
    let after = bare_lines(after);
    let signed: HashSet<_> =
        inputs.iter().flat_map(|input| input.lines()).filter_map(|line| line.split_at_checked(1)).collect();
    let has = |sign, lines: &Lines| lines.iter().all(|line| signed.contains(&(sign, line)));
    let edits = edits(&before, &after);
    let kept = HashSet::<_>::from_iter(&after);
    // A patch that only adds lines may be a whole file, so it proves nothing.
    edits.iter().any(|edit| before[edit.old.clone()].iter().any(|line| !kept.contains(line)))
        && edits.into_iter().all(|edit| has("-", &before[edit.old]) && has("+", &after[edit.new]))
}

/// Merges two changes of `base`. Where both changed one line the `earlier` stays; insertions at one place both do.
pub fn mend(base: &str, earlier: &str, later: &str) -> Mended {
    // Two blocks may well start alike, so neither loses a line unless the other holds all of it.
    merge_inserting(base, earlier, later, |earlier, later| {
        let holds = |outer: &Lines, inner: &Lines| {
            inner.is_empty() || outer.windows(inner.len()).any(|part| part == inner)
        };
        match (holds(earlier, later), holds(later, earlier)) {
            (true, _) => earlier.to_vec(),
            (_, true) => later.to_vec(),
            _ => [earlier, later].concat(),
        }
    })
}

/// A place where two writers' changes touch, and both were kept.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Join {
    /// Counted from 1.
    pub line: u32,
    pub text: String,
}

/// The first place that [`mend`] joins, if there is one.
pub fn first_join(base: &str, earlier: &str, later: &str) -> Option<Join> {
    let mut line = 1;
    for region in merge(&in_style_of(base, earlier), earlier, &in_style_of(later, earlier)).regions {
        let kept = match region {
            Region::Merged { text } => text,
            Region::Conflict { base, mine, theirs, .. } => {
                let mended = mend(&base, &mine, &theirs);
                if mended.clashes.is_empty() {
                    return Some(Join { line, text: mended.text });
                }
                mended.text
            }
        };
        line += kept.lines().count() as u32;
    }
    None
}

/// As [`mend`], for two texts that may each have got the same lines from a third.
pub fn reconcile(base: &str, earlier: &str, later: &str) -> Mended {
    merge_inserting(base, earlier, later, |earlier, later| {
        let mut lines = Vec::new();
        let mut done = 0;
        for edit in edits(earlier, later) {
            lines.extend(earlier[done..edit.old.end].iter().chain(&later[edit.new]));
            done = edit.old.end;
        }
        [&lines, &earlier[done..]].concat()
    })
}

fn merge_inserting(
    base: &str,
    earlier: &str,
    later: &str,
    join: for<'a> fn(&Lines<'a>, &Lines<'a>) -> Vec<&'a str>,
) -> Mended {
    let mut mended = Mended { text: String::new(), clashes: vec![] };
    let line_end = if earlier.contains("\r\n") { "\r\n" } else { "\n" };
    for region in merge_joining(&in_style_of(base, earlier), earlier, &in_style_of(later, earlier)).regions {
        match region {
            Region::Merged { text } => mended.text += &text,
            Region::Conflict { base, mine, theirs, .. } if base.is_empty() => {
                let is_unended = !mine.ends_with('\n') && !theirs.ends_with('\n');
                let [mine, theirs] =
                    [mine, theirs].map(|text| if text.ends_with('\n') { text } else { text + line_end });
                mended.text.extend(join(&split_lines(&mine), &split_lines(&theirs)));
                mended.text.truncate(mended.text.len() - if is_unended { line_end.len() } else { 0 });
            }
            Region::Conflict { base, mine, theirs, .. } => {
                mended.text += &mine;
                mended.clashes.push(Clash { base, kept: mine, dropped: theirs });
            }
        }
    }
    mended
}

/// The lines that `current` gained over `base` and that `written` lacks, apart from those it only reformatted.
pub fn dropped_lines<'a>(base: &str, current: &'a str, written: &'a str) -> Vec<&'a str> {
    let base = bare_lines(base);
    let current = bare_lines(current);
    let written = bare_lines(written);
    let written = unformatted(&current, &written, &base.iter().copied().collect());
    let mut gained = surplus(&current, &base);
    let mut lacking = surplus(&current, &written);
    let take_one = |counts: &mut HashMap<&str, isize>, line: &str| {
        counts.get_mut(line).is_some_and(|count| std::mem::replace(count, *count - 1) > 0)
    };
    let is_dropped =
        |line: &&str| is_telling(line) && take_one(&mut gained, line) && take_one(&mut lacking, line);
    current.iter().copied().filter(is_dropped).collect()
}

/// The [`dropped_lines`] that were not edited in place. If the writer `may_hold_a_copy` of `base`, a new line is an
/// edit only of what it resembles more than it does that copy.
pub fn lost_lines<'a>(base: &str, current: &'a str, written: &'a str, may_hold_a_copy: bool) -> Vec<&'a str> {
    let old = bare_lines(base);
    let now = bare_lines(current);
    let new = bare_lines(written);
    let known: HashSet<&str> = old.iter().chain(&now).copied().collect();
    let gains = edits(&old, &now);
    let mut edited: HashSet<&str> = HashSet::new();
    for edit in edits(&now, &new) {
        let added = &new[edit.new];
        let own: Vec<&str> =
            added.iter().copied().filter(|line| is_telling(line) && !known.contains(line)).collect();
        let first = gains.partition_point(|gain| gain.new.end <= edit.old.start);
        let meeting = gains[first..].iter().take_while(|gain| gain.new.start < edit.old.end);
        let copied: Vec<&str> =
            meeting.flat_map(|gain| &old[gain.old.clone()]).copied().take(LINES_COMPARED).collect();
        // An old line that comes back shows that the writer has a copy.
        let has_a_copy =
            may_hold_a_copy || copied.iter().any(|line| is_telling(line) && added.contains(line));
        let is_edit_of = |line: &str, own: &str| {
            let likeness = sorensen_dice(own, line);
            likeness >= LEAST_EDIT_LIKENESS && copied.iter().all(|old| sorensen_dice(own, old) < likeness)
        };
        for (offset, line) in now[edit.old].iter().enumerate().filter(|_| !own.is_empty()) {
            let mut near = own
                .iter()
                .skip(offset.min(own.len()).saturating_sub(LINES_COMPARED / 2))
                .take(LINES_COMPARED);
            edited.extend((!has_a_copy || near.any(|own| is_edit_of(line, own))).then_some(*line));
        }
    }
    let mut lost = dropped_lines(base, current, written);
    lost.retain(|line| !edited.contains(line));
    lost
}

/// The lines that `now` has gained over `base`, apart from any that were only reformatted.
pub fn gained_lines<'a>(base: &'a str, now: &'a str) -> HashSet<&'a str> {
    let base = bare_lines(base);
    let now = unformatted(&base, &bare_lines(now), &HashSet::new());
    edits(&base, &now).into_iter().flat_map(|edit| &now[edit.new]).copied().collect()
}

/// Whether `written` has a line that is in neither of two earlier texts.
pub fn adds_own_lines(base: &str, current: &str, written: &str) -> bool {
    let known: HashSet<&str> = base.lines().chain(current.lines()).collect();
    written.lines().any(|line| is_telling(line) && !known.contains(line))
}

fn bare_lines(text: &str) -> Vec<&str> {
    text.lines().collect()
}

fn distance(from: &Lines, to: &Lines) -> usize {
    edits(from, to).iter().map(|edit| edit.old.len() + edit.new.len()).sum()
}

/// How many more copies of each line `text` has than `other`.
fn surplus<'a>(text: &Lines<'a>, other: &Lines<'a>) -> HashMap<&'a str, isize> {
    let mut counts = HashMap::new();
    for (lines, step) in [(text, 1), (other, -1)] {
        for line in lines {
            *counts.entry(*line).or_default() += step;
        }
    }
    counts
}

/// Whether `written` lacks a line that `version` gained over `view`, or brings back one that it lost.
///
/// Counting copies is not enough: among repeated lines, a fresh write can remove another copy of a gained line.
/// So the write must also have changed the place where that happened.
fn takes_back(view: &Lines, version: &Lines, written: &Lines) -> bool {
    let gained = surplus(version, view);
    let lacking = surplus(version, written);
    let is_taken_back = |line: &&str| {
        is_telling(line) && gained.get(line).zip(lacking.get(line)).is_some_and(|(a, b)| a.signum() * b > 0)
    };
    let own = edits(version, written);
    edits(view, version).into_iter().any(|other| {
        let first = own.partition_point(|edit| edit.old.end < other.new.start);
        let meeting = own[first..].iter().take_while(|edit| edit.old.start <= other.new.end);
        meeting.into_iter().any(|edit| {
            let removed = edit.old.start.max(other.new.start)..edit.old.end.min(other.new.end);
            let lost = &view[other.old.clone()];
            version[removed].iter().any(is_taken_back)
                || written[edit.new.clone()]
                    .iter()
                    .filter(|line| is_taken_back(line))
                    .any(|line| lost.contains(line))
        })
    })
}

/// `written`, with the lines of `version` in place of those that only lay them out differently.
///
/// A line that the writer has `known` all along is no reformatting: it is the old text coming back.
fn unformatted<'a>(version: &Lines<'a>, written: &Lines<'a>, known: &HashSet<&str>) -> Vec<&'a str> {
    let mut lines = Vec::with_capacity(written.len());
    let mut done = 0;
    for Edit { old, new } in edits(version, written) {
        lines.extend(&written[done..new.start]);
        done = new.end;
        let old = &version[old];
        let new = &written[new];
        let [old_keys, new_keys] =
            [old, new].map(|lines| lines.iter().map(|line| substance(line)).collect::<Vec<_>>());
        let [old_keys, new_keys] =
            [&old_keys, &new_keys].map(|keys| keys.iter().map(String::as_str).collect::<Vec<_>>());
        let is_new_layout = |lines: &Lines| lines.iter().any(|line| !known.contains(line));
        let end = Edit { old: old.len()..old.len(), new: new.len()..new.len() };
        let mut at_old = 0;
        let mut at_new = 0;
        for part in edits(&old_keys, &new_keys).into_iter().chain([end]) {
            let pairs = old[at_old..part.old.start].iter().zip(&new[at_new..part.new.start]);
            lines.extend(pairs.map(|(old, new)| if is_new_layout(&[new]) { *old } else { *new }));
            (at_old, at_new) = (part.old.end, part.new.end);
            let was = old_keys[part.old.clone()].concat();
            let is = new_keys[part.new.clone()].concat();
            let is_rewrapped = was == is && is_telling(&is) && is_new_layout(&new[part.new.clone()]);
            lines.extend(if is_rewrapped { &old[part.old] } else { &new[part.new] });
        }
    }
    lines.extend(&written[done..]);
    lines
}

/// A line without what formatters add and take away.
fn substance(line: &str) -> String {
    line.chars().filter(|character| !character.is_whitespace() && !"\"',;".contains(*character)).collect()
}
