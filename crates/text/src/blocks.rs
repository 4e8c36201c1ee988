//! Finds blocks of lines that stand in two texts, in any order.

use std::collections::HashMap;

use crate::diff::{Lines, edits, split_lines};
use crate::merge::is_telling;

/// As many letters and digits as `git diff --color-moved` asks of a moved block.
const SUBSTANTIAL_CHARACTERS: usize = 20;

/// The `count` lines from `old` in one text equal those from `new` in the other.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Block {
    pub old: usize,
    pub new: usize,
    pub count: usize,
}

impl Block {
    /// Whether the block is too much text for two writers to have by chance.
    pub fn is_substantial(&self, new: &Lines) -> bool {
        let lines = &new[self.new..self.new + self.count];
        let characters = lines.iter().flat_map(|line| line.chars()).filter(|it| it.is_alphanumeric());
        lines.iter().filter(|line| is_telling(line)).count() > 1
            || characters.count() >= SUBSTANTIAL_CHARACTERS
    }
}

/// Each block grows from a line that both texts have exactly once (Heckel, 1978). They come in the order of `new`.
pub fn common_blocks(old: &Lines, new: &Lines) -> Vec<Block> {
    let in_old = only_places(old);
    let in_new = only_places(new);
    let mut sources: Vec<Option<usize>> = vec![None; new.len()];
    let mut is_taken = vec![false; old.len()];
    for (line, place) in in_new {
        if let (Some(at), Some(Some(source))) = (place, in_old.get(line)) {
            sources[at] = Some(*source);
            is_taken[*source] = true;
        }
    }
    let downwards = (1..new.len()).map(|at| (at, at - 1, 1));
    let upwards = (1..new.len()).rev().map(|at| (at - 1, at, -1));
    for (at, neighbour, step) in downwards.chain(upwards) {
        let source = sources[neighbour].and_then(|source| source.checked_add_signed(step));
        if let Some(source) = source
            && sources[at].is_none()
            && old.get(source) == Some(&new[at])
            && !is_taken[source]
        {
            sources[at] = Some(source);
            is_taken[source] = true;
        }
    }

    let mut blocks: Vec<Block> = Vec::new();
    for (at, source) in sources.into_iter().enumerate() {
        let Some(source) = source else { continue };
        match blocks.last_mut() {
            Some(last) if last.old + last.count == source && last.new + last.count == at => last.count += 1,
            _ => blocks.push(Block { old: source, new: at, count: 1 }),
        }
    }
    blocks
}

/// The pairs of an old and a new line that changed places: all but the longest series that kept its order.
pub(crate) fn moved_lines(old: &Lines, new: &Lines) -> Vec<(usize, usize)> {
    let mut pairs = Vec::new();
    for block in common_blocks(old, new) {
        pairs.extend((0..block.count).map(|offset| (block.old + offset, block.new + offset)));
    }
    let stays = longest_in_order(&pairs);
    pairs.into_iter().zip(stays).filter(|(_, stays)| !stays).map(|(pair, _)| pair).collect()
}

/// How many lines a change removes and adds.
///
/// A diff of lines that were sorted takes seconds. So the lines that are unique and kept their order are matched first,
/// and only what lies between them is diffed.
pub fn count_differing(before: &str, after: &str) -> [usize; 2] {
    let old = split_lines(before);
    let new = split_lines(after);
    let in_old = only_places(&old);
    let in_new = only_places(&new);
    let mut pairs = Vec::new();
    for line in &new {
        if let (Some(Some(source)), Some(Some(target))) = (in_old.get(line), in_new.get(line)) {
            pairs.push((*source, *target));
        }
    }
    let anchors =
        pairs.iter().zip(longest_in_order(&pairs)).filter(|(_, stays)| *stays).map(|(pair, _)| *pair);
    let mut counts = [0, 0];
    let mut start = (0, 0);
    for end in anchors.chain([(old.len(), new.len())]) {
        let (removed, added) = (&old[start.0..end.0], &new[start.1..end.1]);
        if removed != added {
            for edit in edits(removed, added) {
                counts = [counts[0] + edit.old.len(), counts[1] + edit.new.len()];
            }
        }
        start = (end.0 + 1, end.1 + 1);
    }
    counts
}

/// Says of each pair whether it is in the longest series whose old lines are in order.
fn longest_in_order(pairs: &[(usize, usize)]) -> Vec<bool> {
    // Patience sorting: `ends[n]` is the pair that best ends a series of n + 1.
    let mut ends: Vec<usize> = Vec::new();
    let mut previous = vec![None; pairs.len()];
    for (index, (source, _)) in pairs.iter().enumerate() {
        let length = ends.partition_point(|end| pairs[*end].0 < *source);
        previous[index] = length.checked_sub(1).map(|shorter| ends[shorter]);
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let mut stays = vec![false; pairs.len()];
    for index in std::iter::successors(ends.last().copied(), |index| previous[*index]) {
        stays[index] = true;
    }
    stays
}

/// The place of each line with a letter or a digit, or `None` if it has several.
fn only_places<'a>(lines: &Lines<'a>) -> HashMap<&'a str, Option<usize>> {
    let mut places = HashMap::new();
    for (at, line) in lines.iter().enumerate().filter(|(_, line)| is_telling(line)) {
        places.entry(*line).and_modify(|place| *place = None).or_insert(Some(at));
    }
    places
}
