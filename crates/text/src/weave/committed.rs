//! Which of a weave's lines a text consists of, although the file may never have had that very text. A commit of one
//! author's lines is such a text.

use std::collections::{HashMap, HashSet};

use super::{AtomId, ChangeId, HEAD, LineId, Weave, ended};
use crate::diff::{edits, matching_lines, split_lines};

/// A stretch with more pairs of lines than this is lined up as a diff would do it.
const MOST_PAIRS: usize = 4 << 20;
/// A match is worth more than the preferences of all the lines of a stretch together.
const MATCH: u64 = 1 << 32;

/// The text that is being found in a weave.
struct Search<'a> {
    weave: &'a Weave,
    lines: &'a [&'a str],
    lacks_last_line_end: bool,
    /// The atoms that wrote a line which the text surely has. Their other lines are likely to be there too.
    writers: HashSet<AtomId>,
    /// The atoms that took out such a line.
    removers: HashSet<AtomId>,
}

impl Weave {
    /// For each line of `text`, the change that first wrote it, as far as the weave knows.
    pub fn authors_of(&self, text: &str) -> Vec<Option<ChangeId>> {
        self.find_lines(text).into_iter().map(|line| self.lines[line?].author).collect()
    }

    /// For each line of `text`, which line that is. Those that are found are in the weave's order.
    pub(super) fn find_lines(&self, text: &str) -> Vec<Option<LineId>> {
        if self.text() == text {
            return self.visible.iter().copied().map(Some).collect();
        }
        let owned = Vec::from_iter(split_lines(text).into_iter().map(|line| ended(line, text)));
        let lines = Vec::from_iter(owned.iter().map(|line| &**line));
        let wanted = HashSet::<&str>::from_iter(lines.iter().copied());
        let candidates = Vec::from_iter(self.after(HEAD).filter(|line| wanted.contains(self.text_of(*line))));
        let anchors = anchors(&lines, &Vec::from_iter(candidates.iter().map(|line| self.text_of(*line))));
        let sure = || anchors.iter().map(|(_, at)| candidates[*at]);
        let search = Search {
            weave: self,
            lines: &lines,
            lacks_last_line_end: !text.ends_with('\n'),
            writers: sure().map(|line| self.lines[line].origin).collect(),
            removers: sure().filter_map(|line| self.remover_of(line)).collect(),
        };
        let mut found = Vec::with_capacity(lines.len());
        let mut next = 0;
        for (line, at) in anchors.iter().copied().chain([(lines.len(), candidates.len())]) {
            found.extend(search.match_stretch(found.len(), line, &candidates[next..at]));
            found.extend(candidates.get(at).map(|anchor| Some(*anchor)));
            next = at + 1;
        }
        found
    }

    /// The atom that took a line out, unless it is in the file.
    pub(super) fn remover_of(&self, line: LineId) -> Option<AtomId> {
        let flip = self.cause(line).filter(|_| !self.lines[line].visible)?;
        Some(self.atoms[self.flips[flip].atom].id)
    }
}

/// The pairs of positions of the lines that each side has only once, as far as they are in one order.
fn anchors(lines: &[&str], candidates: &[&str]) -> Vec<(usize, usize)> {
    let mut counts: HashMap<&str, [usize; 2]> = HashMap::new();
    for (side, texts) in [lines, candidates].into_iter().enumerate() {
        for text in texts {
            counts.entry(text).or_default()[side] += 1;
        }
    }
    let [(own_places, own), (their_places, theirs)] =
        [lines, candidates].map(|texts| -> (Vec<usize>, Vec<&str>) {
            texts.iter().copied().enumerate().filter(|(_, text)| counts[text] == [1, 1]).unzip()
        });
    let pairs = matching_lines(&edits(&own, &theirs), own.len());
    pairs.into_iter().map(|(own, theirs)| (own_places[own], their_places[theirs])).collect()
}

impl Search<'_> {
    /// Matches as many of the lines from `start` to `end` as it can, with the likeliest of the candidates.
    fn match_stretch(&self, start: usize, end: usize, candidates: &[LineId]) -> Vec<Option<LineId>> {
        let (count, width) = (end - start, candidates.len() + 1);
        let mut found = vec![None; count];
        if count.saturating_mul(width) > MOST_PAIRS {
            let likely = Vec::from_iter(candidates.iter().copied().filter(|line| self.preference(*line) > 0));
            let texts = Vec::from_iter(likely.iter().map(|line| self.weave.text_of(*line)));
            for (line, at) in matching_lines(&edits(&self.lines[start..end], &texts), count) {
                found[line] = Some(likely[at]);
            }
            return found;
        }
        // Each cell has the best score for the lines and the candidates from there on.
        let mut best = vec![0; (count + 1) * width];
        let with_match = |best: &[u64], line: usize, at: usize| {
            self.score(start + line, candidates[at]).map(|score| score + best[(line + 1) * width + at + 1])
        };
        for line in (0..count).rev() {
            for at in (0..candidates.len()).rev() {
                let without = best[(line + 1) * width + at].max(best[line * width + at + 1]);
                best[line * width + at] = without.max(with_match(&best, line, at).unwrap_or(0));
            }
        }
        let (mut line, mut at) = (0, 0);
        while line < count && at < candidates.len() {
            let score = best[line * width + at];
            if with_match(&best, line, at) == Some(score) {
                found[line] = Some(candidates[at]);
                (line, at) = (line + 1, at + 1);
            } else if best[line * width + at + 1] == score {
                at += 1;
            } else {
                line += 1;
            }
        }
        found
    }

    fn score(&self, line: usize, candidate: LineId) -> Option<u64> {
        let ends_alike =
            line + 1 == self.lines.len() && self.weave.lines[candidate].bare == self.lacks_last_line_end;
        (self.weave.text_of(candidate) == self.lines[line])
            .then(|| MATCH + self.preference(candidate) + 4 * u64::from(ends_alike))
    }

    /// Decides between equal lines, such as closing braces.
    fn preference(&self, line: LineId) -> u64 {
        match self.weave.remover_of(line) {
            Some(remover) => 2 * u64::from(self.removers.contains(&remover)),
            None => 1 + 2 * u64::from(self.writers.contains(&self.weave.lines[line].origin)),
        }
    }
}
