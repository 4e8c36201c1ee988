//! What a group of atoms comes to: the lines that it added, in today's form, and those that it removed.

use std::collections::{BTreeMap, BTreeSet};

use super::{AtomIndex, CarryId, FlipId, LineId, StepIndex, Weave};

#[derive(Debug, Clone, Default)]
pub(super) struct Net {
    /// In order; never empty.
    pub(super) atoms: Vec<AtomIndex>,
    /// The lines that the atoms added. Those that are hidden have been changed or deleted since.
    pub(super) added: BTreeSet<LineId>,
    /// The lines that the atoms removed, each with the step that hid it.
    pub(super) removed: BTreeMap<LineId, StepIndex>,
    /// Others' carries of its lines. Where a formatter joined one with another's line, that line counts as removed,
    /// so that an undo parts them again.
    pub(super) followed: BTreeSet<CarryId>,
    /// The first flip of each line.
    pub(super) first_flips: BTreeMap<LineId, FlipId>,
}

impl Net {
    pub(super) fn is_empty(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty()
    }
}

impl Weave {
    pub(super) fn net(&self, atoms: Vec<AtomIndex>) -> Net {
        let mut net = Net::default();
        for group in atoms.chunk_by(|a, b| self.atoms[*a].step == self.atoms[*b].step) {
            let step = self.atoms[group[0]].step;
            let mut flips: Vec<FlipId> =
                group.iter().flat_map(|atom| self.atoms[*atom].flips.clone()).collect();
            // A line that moves up is shown before it is hidden, and must not pass for one that was there already.
            let first = self.steps[step].start.flips;
            flips.sort_by_key(|flip| self.flips[*flip].shows || self.flips[*flip].previous >= Some(first));
            for id in flips {
                let line = self.flips[id].line;
                net.first_flips.entry(line).or_insert(id);
                if !self.flips[id].shows {
                    self.net_hide(&mut net, line, step);
                } else if net.removed.remove(&line).is_none() {
                    net.added.insert(line);
                }
            }
        }
        net.atoms = atoms;
        self.return_to_earlier_forms(&mut net);
        self.follow_added_lines(&mut net);
        net
    }

    fn net_hide(&self, net: &mut Net, line: LineId, step: StepIndex) {
        // The line may be one of the group's own, which someone has reformatted or moved in between.
        if !net.added.contains(&line) && !net.added.is_empty() {
            for carry in self.ancestry(line) {
                if self.carries[carry].from.iter().any(|form| net.added.contains(form)) {
                    self.follow(net, carry);
                }
            }
            // Or someone may have taken back the group's own reformatting of the line.
            let relatives = self.relatives(line);
            let is_another_form = !net.added.contains(&line) && !net.removed.contains_key(&line);
            if is_another_form && relatives.iter().any(|form| net.added.contains(form)) {
                net.added.retain(|added| !relatives.contains(added));
                return;
            }
        }
        if !net.added.remove(&line)
            && let Some(earlier) = net.removed.insert(line, step)
        {
            // Someone took back the first attempt, and this is a second.
            let is_of_first_attempt = |added: LineId| {
                net.first_flips
                    .get(&added)
                    .is_some_and(|flip| self.atoms[self.flips[*flip].atom].step == earlier)
            };
            let is_gone = |added: LineId| !self.was_visible_after(added, step) && self.today(added).is_none();
            let gone = Vec::from_iter(
                net.added.iter().copied().filter(|it| is_of_first_attempt(*it) && is_gone(*it)),
            );
            for line in gone {
                net.added.remove(&line);
            }
        }
    }

    /// Goes back to a line's earlier form where the group reformatted or moved its own line, and someone else took only
    /// that back.
    fn return_to_earlier_forms(&self, net: &mut Net) {
        for line in Vec::from_iter(net.added.iter().copied()) {
            if !net.added.contains(&line) || self.today(line).is_some() {
                continue;
            }
            let ancestry = Vec::from_iter(self.ancestry(line));
            let was_moved = self.has_a_move(&ancestry);
            let is_back = |form: &LineId| !net.removed.contains_key(form) && self.is_back(*form, was_moved);
            let mut earlier = ancestry.iter().rev().map(|carry| &self.carries[*carry].from);
            let Some(forms) = earlier
                .find(|forms| forms.iter().all(|form| net.first_flips.contains_key(form) && is_back(form)))
            else {
                continue;
            };
            for form in forms {
                let later = self.later_forms(*form);
                net.added.retain(|line| !later.contains(line));
                net.added.insert(*form);
            }
        }
    }

    /// Whether a line's earlier form is back. Being in a new place alone does not show that its move was taken back.
    fn is_back(&self, line: LineId, was_moved: bool) -> bool {
        self.today(line).is_some_and(|(_, carries)| !was_moved || !self.has_a_move(&carries))
    }

    fn follow_added_lines(&self, net: &mut Net) {
        // Later forms have higher ids, so this loop also meets the lines that it adds on its way.
        let mut next = 0;
        let first_step = self.atoms[net.atoms[0]].step;
        while let Some(&line) = net.added.range(next..).next() {
            next = line + 1;
            for blank in self.padding_of(line, first_step).filter(|blank| self.today(*blank).is_some()) {
                net.added.extend(Some(blank).filter(|blank| !net.removed.contains_key(blank)));
            }
            if !self.lines[line].visible
                && let Some(carry) = self.living_carry(line).or_else(|| self.carry_that_hid(line))
            {
                self.follow(net, carry);
            }
        }
    }

    fn follow(&self, net: &mut Net, id: CarryId) {
        let carry = &self.carries[id];
        net.followed.insert(id);
        for line in &carry.from {
            if !net.added.remove(line) {
                net.removed.insert(*line, carry.step);
            }
        }
        for line in &carry.to {
            if net.removed.remove(line).is_none() {
                net.added.insert(*line);
            }
        }
    }
}
