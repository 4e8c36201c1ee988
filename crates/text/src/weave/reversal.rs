//! What taking a hunk out does to today's lines, and whether others' work is in the way.

use std::collections::{BTreeSet, HashSet};

use super::net::Net;
use super::refit::Refit;
use super::successors::Successors;
use super::{CarryId, FlipId, LineId, StepIndex, Weave};

/// A removed line that comes back.
#[derive(Debug, Clone)]
pub(super) struct Restored {
    pub(super) line: LineId,
    /// The line that it goes before or after, if the code around it has moved.
    pub(super) moved_to: Option<Place>,
    pub(super) refit: Option<Refit>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Before(LineId),
    After(LineId),
}

#[derive(Debug, Clone, Default)]
pub(super) struct Reversal {
    /// The lines to hide, including what others wrote inside the hunk.
    pub(super) hidden: BTreeSet<LineId>,
    /// In order.
    pub(super) restored: Vec<Restored>,
    /// Others' work is in the way, so the undo is not simply the hunk's opposite.
    pub(super) is_obstructed: bool,
    /// The newest flip that took one of the hunk's lines away, or brought back one that it removed.
    pub(super) overruled_by: Option<FlipId>,
    /// The carries of the lines beside those that come back.
    pub(super) neighbouring_carries: Vec<CarryId>,
}

/// The nearest line beside some removed ones that is still in the file.
pub(super) struct Neighbour {
    /// Its forms today; never empty.
    pub(super) today: Vec<LineId>,
    pub(super) carries: Vec<CarryId>,
    has_moved: bool,
}

impl Weave {
    pub(super) fn reversal(&self, net: &Net, places: &[usize]) -> Reversal {
        let mut reversal = Reversal::default();
        let (present, gone): (Vec<LineId>, Vec<LineId>) =
            net.added.iter().partition(|line| self.lines[**line].visible);
        let inserted = self.inserted_between(net, present.clone(), places);
        reversal.is_obstructed = !gone.is_empty() || !inserted.is_empty();
        reversal.overruled_by = gone.iter().filter_map(|line| self.cause(*line)).max();
        reversal.hidden = present.into_iter().chain(inserted).collect();
        let mut successors = Successors::default();
        if !gone.is_empty() {
            successors = self.successors(net);
            // What others made of the hunk may have been put away, and the hunk with it.
            let away = successors.inside.iter().filter(|line| self.today(**line).is_none());
            let parking = away.filter_map(|line| self.cause(*line)).max();
            reversal.overruled_by =
                parking.filter(|flip| self.step_of(*flip).writer.parks()).or(reversal.overruled_by);
            reversal.hidden.extend(self.inserted_between(net, net.added.iter().copied().collect(), places));
            reversal.hidden.extend(successors.inside.iter().filter(|line| self.lines[**line].visible));
        }

        reversal.hidden.retain(|line| !net.removed.contains_key(line));

        let mut returning = BTreeSet::new();
        // Of two forms of one line, the later comes back. Lines that went together were both in the file.
        for &line in net.removed.keys().rev() {
            let relatives = self.relatives(line);
            let stays = |form: &&LineId| self.lines[**form].visible && !reversal.hidden.contains(form);
            if let Some(form) = relatives.iter().chain([&line]).find(stays) {
                reversal.is_obstructed = true;
                reversal.overruled_by = reversal.overruled_by.or(self.cause(*form));
            } else if !relatives
                .iter()
                .any(|form| returning.contains(form) && net.removed[form] != net.removed[&line])
                && !self.was_carried_and_undone(line, net)
            {
                returning.insert(line);
            }
        }
        let mut returning = Vec::from_iter(returning);
        returning.sort_by_key(|line| places[*line]);
        let are_together = |a: &LineId, b: &LineId| {
            let mut between = self.after(*a).take_while(|line| line != b);
            between.all(|line| {
                !self.lines[line].visible && self.neighbour_at(line, net, net.removed[a]).is_none()
            })
        };
        for lines in returning.chunk_by(are_together) {
            self.restore(lines, net, &successors, &mut reversal);
        }
        reversal.restored.sort_by_key(|restored| places[restored.line]);
        reversal
    }

    /// Whether a line's author has been undone since it was carried. Taking back the formatter or the move must then
    /// not bring it back.
    fn was_carried_and_undone(&self, line: LineId, net: &Net) -> bool {
        let is_own_carry = self.carries_of(line).any(|carry| self.carries[carry].step == net.removed[&line]);
        let origin = self.atom_index(self.lines[line].origin);
        is_own_carry && origin.is_some_and(|atom| self.atoms[atom].undone_by.is_some())
    }

    /// Others' visible lines between two of the hunk's that were adjacent when it wrote them.
    fn inserted_between(&self, net: &Net, mut own: Vec<LineId>, places: &[usize]) -> Vec<LineId> {
        let first = self.atoms[net.atoms[0]].id;
        let last_step = self.atoms[net.atoms[net.atoms.len() - 1]].step;
        own.sort_by_key(|line| places[*line]);
        let mut inserted = Vec::new();
        'gaps: for pair in own.windows(2) {
            let written = first.0.max(self.lines[pair[0]].origin.0).max(self.lines[pair[1]].origin.0);
            let mut found = Vec::new();
            for line in self.after(pair[0]).take_while(|line| *line != pair[1]) {
                let is_visible = self.lines[line].visible;
                if self.lines[line].origin.0 > written {
                    found.extend(is_visible.then_some(line));
                } else if is_visible
                    || !net.first_flips.contains_key(&line) && self.was_deleted_after(line, last_step)
                {
                    continue 'gaps;
                }
            }
            inserted.extend(found);
        }
        inserted
    }

    fn was_deleted_after(&self, line: LineId, step: StepIndex) -> bool {
        self.was_visible_after(line, step) && self.carry_that_hid(line).is_none()
    }

    /// Works out where lines go that the hunk removed from one place.
    fn restore(&self, lines: &[LineId], net: &Net, successors: &Successors, reversal: &mut Reversal) {
        let first = lines[0];
        let last = lines[lines.len() - 1];
        let step = net.removed[&first];
        let mut above = None;
        let mut below = None;
        // Most hunks have seen no carry, and then there is nothing to follow.
        let mut refits = Vec::new();
        if self.carries.last().is_some_and(|carry| carry.step > step) {
            refits = self.refit(lines, net, step);
            reversal.neighbouring_carries.extend(refits.iter().flatten().map(|refit| refit.like));
            above = self.before(first).find_map(|line| self.neighbour_at(line, net, step));
            below = self.after(last).find_map(|line| self.neighbour_at(line, net, step));
        }
        // The lines that the hunk put in their place show best where the removed lines belong.
        let is_own =
            |side: &Option<Neighbour>| side.as_ref().is_some_and(|side| net.added.contains(&side.today[0]));
        if is_own(&below) {
            above = None;
        } else if is_own(&above) {
            below = None;
        } else if net.added.is_empty() {
            self.check_surroundings(first, last, step, reversal);
        }
        let sides = || above.iter().chain(&below);
        reversal.neighbouring_carries.extend(sides().flat_map(|side| side.carries.iter().copied()));

        let mut moved_to = None;
        let mut lines = lines.to_vec();
        match (&above, &below) {
            (Some(above), Some(below)) if above.today == below.today => {
                // A formatter has joined the lines around them, so those are parted again.
                reversal.is_obstructed |= above.carries.len() > 1;
                reversal.hidden.extend(&above.today);
                refits.clear();
                lines.extend(&self.carries[above.carries[0]].from);
            }
            (Some(above), Some(below)) if above.has_moved || below.has_moved => {
                let end = above.today[above.today.len() - 1];
                let is_one_block =
                    self.after(end).find(|line| self.lines[*line].visible) == Some(below.today[0]);
                reversal.is_obstructed |= !is_one_block;
                moved_to = is_one_block.then_some(Place::After(end));
            }
            (Some(above), None) if above.has_moved => {
                moved_to = above.today.last().copied().map(Place::After)
            }
            (None, Some(below)) if below.has_moved => moved_to = Some(Place::Before(below.today[0])),
            _ => moved_to = self.place_of_successor(last, successors, reversal),
        }
        refits.resize(lines.len(), None);
        for (line, refit) in lines.into_iter().zip(refits) {
            reversal.restored.push(Restored { line, moved_to, refit });
        }
    }

    /// An edit's new lines all follow its old ones, so what it wrote above the hunk's line is below `removed`.
    fn place_of_successor(
        &self,
        removed: LineId,
        successors: &Successors,
        reversal: &Reversal,
    ) -> Option<Place> {
        if successors.next.is_empty() {
            return None;
        }
        let mut hidden = self.after(removed).take_while(|line| !self.lines[*line].visible);
        let own = hidden.find(|line| successors.inside.contains(line))?;
        let today = std::iter::successors(Some(own), |line| successors.next.get(line).copied()).last()?;
        let stays = |line: LineId| self.lines[line].visible && !reversal.hidden.contains(&line);
        let is_apart = self.after(removed).take_while(|line| *line != today).any(stays);
        (is_apart && self.lines[today].visible).then_some(Place::Before(today))
    }

    /// A line as a neighbour of removed lines. `None` if it is gone, left this place before `step`, was carried here
    /// after it, or was removed by the hunk itself.
    pub(super) fn neighbour_at(&self, line: LineId, net: &Net, step: StepIndex) -> Option<Neighbour> {
        if self.lines[line].carry.is_some_and(|carry| self.carries[carry].step > step) {
            return None;
        }
        let (today, carries) = self.today(line).filter(|(today, _)| !today.is_empty())?;
        if let Some(first) = carries.first() {
            let is_own = net.first_flips.contains_key(&line)
                && carries.iter().any(|carry| !net.followed.contains(carry));
            if self.carries[*first].step <= step || is_own || net.removed.contains_key(&line) {
                return None;
            }
        }
        let has_moved = self.has_a_move(&carries);
        Some(Neighbour { today, carries, has_moved })
    }

    /// A deletion is not in the file if git has taken away the lines on both sides of it.
    fn check_surroundings(&self, first: LineId, last: LineId, step: StepIndex, reversal: &mut Reversal) {
        let was_there = |line: &LineId| self.was_visible_after(*line, step);
        let sides = [self.before(first).find(was_there), self.after(last).find(was_there)];
        let parking = |line: &LineId| {
            let flip = self.cause(*line).filter(|flip| self.step_of(*flip).writer.parks());
            flip.filter(|_| self.today(*line).is_none())
        };
        let parkings: HashSet<Option<FlipId>> = sides.iter().flatten().map(parking).collect();
        if !parkings.is_empty() && !parkings.contains(&None) {
            reversal.is_obstructed = true;
            reversal.overruled_by = parkings.into_iter().flatten().max();
        }
    }
}
