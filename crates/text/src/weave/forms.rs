//! The forms of a line: what it became when it was reformatted or moved, and what it was before.

use std::collections::{BTreeSet, HashSet};

use super::{CarryId, CarryKind, LineId, StepIndex, Weave};

impl Weave {
    /// Newest first.
    pub(super) fn carries_of(&self, line: LineId) -> impl Iterator<Item = CarryId> {
        let all = self.carries_from.get(&line).into_iter().flatten().rev().copied();
        all.filter(|carry| self.carries[*carry].kind != CarryKind::Padding)
    }

    pub(super) fn carry_into(&self, line: LineId) -> Option<CarryId> {
        self.lines[line].carry.filter(|carry| self.carries[*carry].kind != CarryKind::Padding)
    }

    /// The blank lines that formatters have put beside a line since a step.
    pub(super) fn padding_of(&self, line: LineId, since: StepIndex) -> impl Iterator<Item = LineId> {
        let all = self.carries_from.get(&line).into_iter().flatten().map(|carry| &self.carries[*carry]);
        all.filter(move |carry| carry.kind == CarryKind::Padding && carry.step > since)
            .flat_map(|carry| carry.to.iter().copied())
    }

    /// The carry of the step that last hid this line, if that step did not delete it.
    pub(super) fn carry_that_hid(&self, line: LineId) -> Option<CarryId> {
        let step = self.atoms[self.flips[self.cause(line)?].atom].step;
        self.carries_of(line).find(|carry| self.carries[*carry].step == step)
    }

    pub(super) fn later_forms(&self, line: LineId) -> BTreeSet<LineId> {
        self.forms_after(vec![line], &HashSet::new())
    }

    fn forms_after(&self, mut unvisited: Vec<LineId>, skipped: &HashSet<CarryId>) -> BTreeSet<LineId> {
        let mut forms = BTreeSet::new();
        while let Some(line) = unvisited.pop() {
            for carry in self.carries_of(line).filter(|carry| !skipped.contains(carry)) {
                unvisited.extend(self.carries[carry].to.iter().filter(|form| forms.insert(**form)));
            }
        }
        forms
    }

    /// The carries that lead to a line, oldest first.
    pub(super) fn ancestry(&self, line: LineId) -> BTreeSet<CarryId> {
        let mut carries = BTreeSet::new();
        let mut unvisited = vec![line];
        while let Some(line) = unvisited.pop() {
            if let Some(carry) = self.carry_into(line).filter(|carry| carries.insert(*carry)) {
                unvisited.extend(&self.carries[carry].from);
            }
        }
        carries
    }

    /// The other forms of a line: earlier ones, later ones, and those of another branch.
    pub(super) fn relatives(&self, line: LineId) -> Vec<LineId> {
        let ancestry: HashSet<CarryId> = self.ancestry(line).into_iter().collect();
        let mut earlier: Vec<LineId> =
            ancestry.iter().flat_map(|carry| self.carries[*carry].from.clone()).collect();
        let later = self.forms_after([&earlier[..], &[line]].concat(), &ancestry);
        earlier.extend(later);
        earlier
    }

    /// The carry through which all of a hidden line is still in the file.
    pub(super) fn living_carry(&self, line: LineId) -> Option<CarryId> {
        let find = |line: LineId, living: &HashSet<LineId>| {
            self.carries_of(line)
                .find(|carry| self.carries[*carry].to.iter().all(|form| living.contains(form)))
        };
        let mut living = HashSet::new();
        // A later form has a higher id, so it is looked at first.
        for form in self.later_forms(line).into_iter().rev() {
            if self.lines[form].visible || find(form, &living).is_some() {
                living.insert(form);
            }
        }
        find(line, &living)
    }

    pub(super) fn has_a_move(&self, carries: &[CarryId]) -> bool {
        carries.iter().any(|carry| self.carries[*carry].kind == CarryKind::Move)
    }

    /// The visible lines that a line is today, in order, and the carries that lead there. `None` if it is gone.
    pub(super) fn today(&self, line: LineId) -> Option<(Vec<LineId>, Vec<CarryId>)> {
        let mut lines = Vec::new();
        let mut carries = Vec::new();
        let mut unvisited = vec![line];
        while let Some(line) = unvisited.pop() {
            if self.lines[line].visible {
                lines.push(line);
                continue;
            }
            let carry = self.living_carry(line)?;
            if !carries.contains(&carry) {
                carries.push(carry);
                unvisited.extend(self.carries[carry].to.iter().rev());
            }
        }
        Some((lines, carries))
    }
}
