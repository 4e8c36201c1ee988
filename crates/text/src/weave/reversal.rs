//! What taking a hunk out does to today's lines, and whether others' work is in the way.

use std::collections::{BTreeSet, HashSet};

use super::net::Net;
use super::{CarryId, FlipId, LineId, StepIndex, Weave, line_end};

/// A removed line that comes back.
#[derive(Debug, Clone)]
pub(super) struct Restored {
    pub(super) line: LineId,
    /// The line that it goes before or after, if the code around it has moved.
    pub(super) moved_to: Option<Place>,
    /// Set if the file's line ends have been converted.
    pub(super) converted: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Before(LineId),
    After(LineId),
}

#[derive(Debug, Clone, Default)]
pub(super) struct Reversal {
    /// With what others wrote inside the hunk.
    pub(super) hidden: BTreeSet<LineId>,
    /// In order.
    pub(super) restored: Vec<Restored>,
    /// It is not simply the hunk's opposite.
    pub(super) is_obstructed: bool,
    /// The newest flip that took one of the hunk's lines away, or brought back one that it removed.
    pub(super) overruled_by: Option<FlipId>,
    /// The carries of the lines beside those that come back.
    pub(super) neighbouring_carries: Vec<CarryId>,
}

/// The nearest line beside some removed ones that is still in the file.
struct Neighbour {
    line: LineId,
    /// Its forms today; never empty.
    today: Vec<LineId>,
    carries: Vec<CarryId>,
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
        if !gone.is_empty() {
            let replacements = self.replacements(net);
            reversal.hidden.extend(self.inserted_between(net, net.added.iter().copied().collect(), places));
            reversal.hidden.extend(replacements.into_iter().filter(|line| self.lines[*line].visible));
        }

        reversal.hidden.retain(|line| !net.removed.contains_key(line));

        let mut returning = BTreeSet::new();
        // Of two forms of one line, the later comes back.
        for &line in net.removed.keys().rev() {
            let relatives = self.relatives(line);
            let stays = |form: &&LineId| self.lines[**form].visible && !reversal.hidden.contains(form);
            if let Some(form) = relatives.iter().chain([&line]).find(stays) {
                reversal.is_obstructed = true;
                reversal.overruled_by = reversal.overruled_by.or(self.cause(*form));
            } else if !relatives.iter().any(|form| returning.contains(form))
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
            self.restore(lines, net, &mut reversal);
        }
        reversal.restored.sort_by_key(|restored| places[restored.line]);
        reversal
    }

    /// Taking back a formatter or a move does not bring back a line whose author has been undone since.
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

    /// The lines that others wrote in place of the hunk's, and in place of those. Lines that replaced others too are not.
    fn replacements(&self, net: &Net) -> BTreeSet<LineId> {
        let mut inside = net.added.clone();
        let mut next = 0;
        while let Some(&line) = inside.range(next..).next() {
            next = line + 1;
            let Some(flip) = self.cause(line).filter(|_| !self.lines[line].visible) else { continue };
            let atom = self.flips[flip].atom;
            let first_made = self.steps[self.atoms[atom].step].start.lines;
            let flips = self.flips_of(atom);
            if let Some(carry) = self.living_carry(line).or_else(|| self.carry_that_hid(line)) {
                let carry = &self.carries[carry];
                if carry.from.iter().all(|form| inside.contains(form)) {
                    inside.extend(&carry.to);
                }
            } else if flips.iter().all(|flip| flip.shows || inside.contains(&flip.line)) {
                let made = flips.iter().map(|flip| flip.line).filter(|line| *line >= first_made);
                inside.extend(made.filter(|line| self.carry_into(*line).is_none()));
            }
        }
        inside
    }

    /// Works out where lines go that the hunk removed from one place.
    fn restore(&self, lines: &[LineId], net: &Net, reversal: &mut Reversal) {
        let (first, last) = (lines[0], lines[lines.len() - 1]);
        let step = net.removed[&first];
        let mut above = None;
        let mut below = None;
        // Most hunks have seen no carry, and then there is nothing to follow.
        if self.carries.last().is_some_and(|carry| carry.step > step) {
            above = self.before(first).find_map(|line| self.neighbour_at(line, net, step));
            below = self.after(last).find_map(|line| self.neighbour_at(line, net, step));
        }
        // What the hunk put in their place says best where they belong.
        let is_own =
            |side: &Option<Neighbour>| side.as_ref().is_some_and(|it| net.added.contains(&it.today[0]));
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
            _ => {}
        }
        let ends =
            sides().next().map(|side| [side.line, side.today[0]].map(|line| line_end(self.text_of(line))));
        for line in lines {
            let converted = ends.filter(|[was, is]| was != is && *was == line_end(self.text_of(line)));
            let text = self.text_of(line);
            let converted = converted.map(|[was, is]| [&text[..text.len() - was.len()], is].concat());
            reversal.restored.push(Restored { line, moved_to, converted });
        }
    }

    /// `None` for a line that is gone, that left this place before `step` or was carried here after it, or that the hunk itself took away.
    fn neighbour_at(&self, line: LineId, net: &Net, step: StepIndex) -> Option<Neighbour> {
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
        Some(Neighbour { line, today, carries, has_moved })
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
