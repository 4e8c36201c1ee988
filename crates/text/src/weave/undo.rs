//! Takes hunks out, as a step like any other.

use std::collections::{BTreeSet, HashMap};

use super::apply::Write;
use super::refit::Refit;
use super::reversal::{Place, Restored, Reversal};
use super::{AtomId, AtomIndex, CarryKind, ChangeId, Flip, LineId, VersionKey, Weave, Writer};

impl Weave {
    /// The text once these hunks are taken out, with what others wrote inside them.
    pub fn text_without(&mut self, hunks: &[Vec<AtomId>]) -> String {
        let steps = self.steps.len();
        self.take_out(ChangeId::MAX, 0, hunks);
        let text = self.text();
        self.truncate(steps);
        text
    }

    /// Weaves in an undo of these hunks, which flips back their very lines. If that does not give the write's text,
    /// as when an earlier release numbered the atoms, it is woven in from that text.
    pub fn write_undo(&mut self, write: &Write, hunks: &[Vec<AtomId>]) {
        let steps = self.steps.len();
        self.take_out(write.change, write.version, hunks);
        if self.text() != write.text {
            self.truncate(steps);
            self.write(write);
            self.find_reverted(&hunks.iter().flatten().map(|AtomId(change, _)| *change).collect());
        }
    }

    fn take_out(&mut self, change: ChangeId, version: VersionKey, hunks: &[Vec<AtomId>]) {
        let places = self.places();
        let mut reversals = Vec::with_capacity(hunks.len());
        for ids in hunks {
            let atoms: Vec<AtomIndex> = ids.iter().filter_map(|id| self.atom_index(*id)).collect();
            if !atoms.is_empty() {
                reversals.push((self.reversal(&self.net(atoms.clone()), &places), atoms));
            }
        }
        self.begin_step(change, Writer::Sidebench, version);
        let mut last_copies = HashMap::new();
        for (Reversal { mut hidden, restored, .. }, atoms) in reversals {
            // Two hunks can each part the same joined line.
            hidden.retain(|line| self.lines[*line].visible);
            let mut shown = Vec::with_capacity(restored.len());
            let mut refits = Vec::new();
            for Restored { line, moved_to, refit } in restored {
                if !self.lines[line].visible {
                    let line = moved_to.map_or(line, |place| self.move_to(line, place, &mut last_copies));
                    shown.push(line);
                    refits.extend(refit.map(|refit| (line, refit)));
                }
            }
            let undo = self.push_atom(&Vec::from_iter(hidden), &shown);
            self.set_reverted(undo, atoms);
            // This counts as the formatter's work, so that it is undone with that.
            for (line, Refit { text, like }) in refits {
                let formatter = &self.steps[self.carries[like].step];
                let owner = Some(formatter.change).filter(|_| !formatter.writer.is_nobody());
                let copy = self.copy_after(line, line, CarryKind::Layout, &text);
                let atom = self.push_atom(&[line], &[copy]);
                self.atoms[atom].owner = owner;
            }
        }
        self.find_visible();
    }

    fn move_to(&mut self, line: LineId, place: Place, last_copies: &mut HashMap<Place, LineId>) -> LineId {
        let after = match place {
            Place::Before(next) => self.lines[next].previous,
            Place::After(above) => last_copies.get(&place).copied().unwrap_or(above),
        };
        let text = self.text_of(line).to_owned();
        let copy = self.copy_after(after, line, CarryKind::Move, &text);
        last_copies.insert(place, copy);
        copy
    }

    fn copy_after(&mut self, after: LineId, line: LineId, kind: CarryKind, text: &str) -> LineId {
        let copy = self.insert_after(after, text);
        self.lines[copy].bare = self.lines[line].bare;
        self.push_carry(kind, &[line], &[copy]);
        copy
    }

    /// Notes which atoms of these changes the newest step took back: those that it finds behind the lines it flipped.
    fn find_reverted(&mut self, changes: &BTreeSet<ChangeId>) {
        let start = self.current_step().start;
        for undo in start.atoms..self.atoms.len() {
            let mut reverted = BTreeSet::new();
            let mut unvisited = vec![undo];
            while let Some(atom) = unvisited.pop() {
                for earlier in self.flips_of(atom).iter().filter_map(|flip| flip.previous) {
                    let earlier = self.flips[earlier].atom;
                    let is_named = earlier < start.atoms && changes.contains(&self.atoms[earlier].id.0);
                    if is_named && reverted.insert(earlier) {
                        unvisited.push(earlier);
                    }
                }
            }
            // An atom that still has lines in the file was only changed.
            let has_left = |atom: &AtomIndex| {
                let is_as_before = |flip: &Flip| {
                    self.lines[flip.line].last_flip >= Some(start.flips) || !self.lines[flip.line].visible
                };
                self.flips_of(*atom).iter().filter(|flip| flip.shows).all(is_as_before)
            };
            reverted.retain(has_left);
            self.set_reverted(undo, reverted.into_iter().collect());
        }
    }

    /// Marks the atoms as taken back by `undo`. Taking back an undo makes what that took back count again, and so on
    /// down.
    fn set_reverted(&mut self, undo: AtomIndex, atoms: Vec<AtomIndex>) {
        let step = self.steps.len() - 1;
        let mut unvisited: Vec<(AtomIndex, bool)> = atoms.iter().map(|atom| (*atom, true)).collect();
        while let Some((atom, is_undone)) = unvisited.pop() {
            if self.atoms[atom].undone_by.is_some() != is_undone {
                self.mark(atom, is_undone.then_some(step));
                unvisited.extend(self.atoms[atom].reverts.iter().map(|inner| (*inner, !is_undone)));
            }
        }
        self.atoms[undo].reverts = atoms;
    }
}
