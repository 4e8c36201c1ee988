//! Lines that come back: a whole version, or hidden lines in their old place.

use std::collections::HashMap;

use super::apply::Slot;
use super::{AtomIndex, HEAD, LineId, Step, StepIndex, Weave, Writer};
use crate::diff::{Lines, edits, matching_lines};
use crate::merge::is_telling;

/// How many hidden lines beyond a piece's own size are searched for ones that it brings back.
const RETURN_REACH: usize = 64;

impl Weave {
    /// If the file has had the new step's bytes before, gives it the very lines that it had then.
    pub(super) fn return_to_version(&mut self) -> bool {
        let now = self.steps.len() - 1;
        let version = self.steps[now].version;
        let Some(then) = self.steps[..now].iter().rposition(|step| step.version == version) else {
            return false;
        };
        let since = self.steps[then + 1].start;
        // Going backwards leaves each line with its first flip since then, and each atom with its first mark.
        let mut was_visible: HashMap<LineId, bool> =
            self.flips[since.flips..].iter().rev().map(|flip| (flip.line, !flip.shows)).collect();
        was_visible.retain(|line, was| self.lines[*line].visible != *was);
        let marks: HashMap<AtomIndex, Option<StepIndex>> =
            self.marks[since.marks..].iter().rev().map(|mark| (mark.atom, mark.was)).collect();
        let mut marks = Vec::from_iter(marks);
        marks.retain(|(atom, was)| *atom < since.atoms && self.atoms[*atom].undone_by != *was);
        if self.steps[now].writer.parks() {
            // Work that was redone and is now put away is not undone again.
            let last_mark = |atom: AtomIndex| self.marks.iter().rfind(|mark| mark.atom == atom);
            marks.retain(|(atom, _)| {
                last_mark(*atom).is_some_and(|mark| mark.by_return) || self.was_undone(*atom)
            });
        }
        if self.is_work_done_again(was_visible.keys().copied(), &marks) {
            return false;
        }
        self.go_back(&was_visible, marks);
        true
    }

    pub(super) fn go_back(
        &mut self,
        was_visible: &HashMap<LineId, bool>,
        marks: Vec<(AtomIndex, Option<StepIndex>)>,
    ) {
        let now = self.steps.len() - 1;
        self.steps[now].is_return = true;
        for (atom, was) in marks {
            self.mark(atom, was);
        }
        let order: Vec<LineId> = self
            .after(HEAD)
            .filter(|line| self.lines[*line].visible || was_visible.contains_key(line))
            .collect();
        for differing in order.split(|line| !was_visible.contains_key(line)).filter(|lines| !lines.is_empty())
        {
            let (hidden, shown): (Vec<LineId>, Vec<LineId>) =
                differing.iter().partition(|line| self.lines[**line].visible);
            let is_paired =
                |pair: &[LineId]| pair.iter().filter(|line| self.lines[**line].visible).count() == 1;
            if hidden.len() == shown.len() && differing.chunks(2).all(is_paired) {
                for (old, new) in hidden.into_iter().zip(shown) {
                    self.push_atom(&[old], &[new]);
                }
            } else {
                self.push_atom(&hidden, &shown);
            }
        }
        self.find_visible();
    }

    fn was_undone(&self, atom: AtomIndex) -> bool {
        self.atoms[atom].undone_by.is_some() && self.atoms[atom].reverts.is_empty()
    }

    /// Whether the step is new work: an author who writes what was undone, or what someone else took back, has written
    /// it anew.
    pub(super) fn is_work_done_again(
        &self,
        differing: impl Iterator<Item = LineId>,
        marks: &[(AtomIndex, Option<StepIndex>)],
    ) -> bool {
        let writer = self.current_step().writer;
        let took_it_back = |step: &Step| match step.writer {
            Writer::Typing(author) => step.is_return && Some(author) != writer.author(),
            Writer::Stash => writer.is_typing(),
            _ => false,
        };
        let was_undone = marks.iter().any(|(atom, was)| was.is_none() && self.was_undone(*atom));
        let mut last_steps =
            differing.filter_map(|line| self.lines[line].last_flip).map(|flip| self.step_of(flip));
        writer.author().is_some() && (was_undone || last_steps.any(took_it_back))
    }

    /// Whether a hidden line may be the one that this step shows. Someone who types a line has written it, unless they
    /// are taking back their own deletion. A program may bring a line back, but not one that an undo or, if its author
    /// is known, another author's typing took out.
    fn may_return(&self, line: LineId) -> bool {
        let Some(flip) = self.cause(line).filter(|_| !self.lines[line].visible) else { return false };
        let writer = self.current_step().writer;
        let hider = self.step_of(flip).writer;
        let is_allowed = match writer {
            Writer::Stash | Writer::Checkout | Writer::Reset | Writer::Nobody | Writer::Sidebench => true,
            _ if hider == Writer::Sidebench => false,
            Writer::Command(None) => true,
            _ if writer.author() == hider.author() => true,
            _ => !writer.is_typing() && !hider.is_typing(),
        };
        is_allowed
            && self.lines[line].last_flip < Some(self.current_step().start.flips)
            && self.carry_that_hid(line).is_none()
    }

    /// For each of the `added` lines, the hidden line in the slot that it brings back, if any.
    pub(super) fn returning_lines(
        &self,
        slot: Slot,
        removed: &[LineId],
        added: &Lines,
    ) -> Vec<Option<LineId>> {
        let mut found = vec![None; added.len()];
        if added.is_empty() {
            return found;
        }
        let reach = RETURN_REACH + 4 * (added.len() + removed.len());
        let within = self.before(slot.before).take_while(|line| *line != slot.after).take(reach);
        let mut hidden: Vec<LineId> = within.filter(|line| self.may_return(*line)).collect();
        hidden.reverse();
        let texts: Vec<&str> = hidden.iter().map(|line| self.text_of(*line)).collect();
        if let [only] = added {
            found[0] = texts.iter().rposition(|text| text == only).map(|at| hidden[at]);
        } else if !hidden.is_empty() {
            for (old, new) in matching_lines(&edits(&texts, added), texts.len()) {
                found[new] = Some(hidden[old]);
            }
        }
        // Two forms of one line are never in the file at once.
        let all = found.clone();
        let stays = |form: &LineId| {
            self.lines[*form].visible && !removed.contains(form) || all.contains(&Some(*form))
        };
        for line in &mut found {
            line.take_if(|line| self.relatives(*line).iter().any(stays));
        }
        // A few braces and blank lines in common are chance.
        if found.contains(&None)
            && !found.iter().zip(added).any(|(line, text)| line.is_some() && is_telling(text))
        {
            found.fill(None);
        }
        found
    }
}
