//! The lines that others have written in place of a hunk's.

use std::collections::{BTreeSet, HashMap};

use super::net::Net;
use super::{AtomIndex, LineId, Weave};
use crate::pairs::similar_pairs;

#[derive(Default)]
pub(super) struct Successors {
    /// The hunk's lines, those written in their place, and so on.
    pub(super) inside: BTreeSet<LineId>,
    /// The line that each was edited into, where that can be told.
    pub(super) next: HashMap<LineId, LineId>,
}

impl Weave {
    pub(super) fn successors(&self, net: &Net) -> Successors {
        let mut found = Successors { inside: net.added.clone(), ..Successors::default() };
        // An atom is looked at again when more of the lines that it hid turn out to be inside.
        let mut seen: HashMap<AtomIndex, usize> = HashMap::new();
        let mut next = 0;
        while let Some(&line) = found.inside.range(next..).next() {
            next = line + 1;
            let Some(flip) = self.cause(line).filter(|_| !self.lines[line].visible) else { continue };
            let atom = self.flips[flip].atom;
            if let Some(carry) = self.living_carry(line).or_else(|| self.carry_that_hid(line)) {
                let carry = &self.carries[carry];
                if carry.from.iter().all(|form| found.inside.contains(form)) {
                    found.inside.extend(&carry.to);
                }
            } else if seen.get(&atom) != Some(&found.inside.len()) {
                self.follow_edit(atom, &mut found);
                seen.insert(atom, found.inside.len());
            }
        }
        found
    }

    /// One edit can change a hunk's line and write others beside it. Lines that are alike tell those apart.
    fn follow_edit(&self, atom: AtomIndex, found: &mut Successors) {
        let first_made = self.steps[self.atoms[atom].step].start.lines;
        let side = |shows| self.flips_of(atom).iter().filter(move |it| it.shows == shows).map(|it| it.line);
        let old: Vec<LineId> = side(false).collect();
        let new: Vec<LineId> =
            side(true).filter(|line| *line >= first_made && self.carry_into(*line).is_none()).collect();
        let texts = |lines: &[LineId]| Vec::from_iter(lines.iter().map(|line| self.text_of(*line)));
        let is_inside: Vec<bool> = old.iter().map(|line| found.inside.contains(line)).collect();

        let mut start = (0, 0);
        for pair in similar_pairs(&texts(&old), &texts(&new)).into_iter().chain([(old.len(), new.len())]) {
            let replaced = &is_inside[start.0..pair.0];
            let is_between = start.0 > 0 && is_inside.get(start.0 - 1..=pair.0) == Some(&[true, true]);
            if is_between || !replaced.is_empty() && !replaced.contains(&false) {
                found.inside.extend(&new[start.1..pair.1]);
            }
            if is_inside.get(pair.0) == Some(&true) {
                found.inside.insert(new[pair.1]);
                found.next.insert(old[pair.0], new[pair.1]);
            }
            start = (pair.0 + 1, pair.1 + 1);
        }
    }
}
