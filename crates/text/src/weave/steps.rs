//! The only ways in which a weave grows, and taking its newest steps off again.

use super::{
    Atom, AtomId, AtomIndex, Carry, CarryKind, ChangeId, Flip, HEAD, Lengths, Line, LineId, Mark, Step,
    StepIndex, VersionKey, Weave, Writer,
};

impl Weave {
    /// Forgets the changes from this one on, so that they can be woven in anew once they are known better.
    pub fn roll_back(&mut self, from: ChangeId) {
        let kept = self.steps.partition_point(|step| step.change < from).max(1);
        self.truncate(kept);
    }

    pub(super) fn truncate(&mut self, steps: usize) {
        let Some(start) = self.steps.get(steps).map(|step| step.start) else { return };
        for Mark { atom, was, .. } in self.marks.drain(start.marks..).rev() {
            self.atoms[atom].undone_by = was;
        }
        for flip in self.flips.drain(start.flips..).rev() {
            self.lines[flip.line].visible = !flip.shows;
            self.lines[flip.line].last_flip = flip.previous;
        }
        for line in self.carries.drain(start.carries..).flat_map(|carry| carry.from) {
            self.carries_from.entry(line).or_default().pop();
        }
        for line in (start.lines..self.lines.len()).rev() {
            let Line { previous, next, ref text, .. } = self.lines[line];
            self.texts.truncate(text.start);
            self.lines[previous].next = next;
            self.lines[next].previous = previous;
        }
        self.lines.truncate(start.lines);
        self.atoms.truncate(start.atoms);
        self.steps.truncate(steps);
        self.find_visible();
    }

    pub(super) fn find_visible(&mut self) {
        self.visible = self.after(HEAD).filter(|line| self.lines[*line].visible).collect();
    }

    pub(super) fn begin_step(&mut self, change: ChangeId, writer: Writer, version: VersionKey) {
        let start = Lengths {
            lines: self.lines.len(),
            flips: self.flips.len(),
            atoms: self.atoms.len(),
            carries: self.carries.len(),
            marks: self.marks.len(),
        };
        self.steps.push(Step { change, writer, version, is_return: false, start });
    }

    /// Inserts a line, which is hidden until an atom shows it.
    pub(super) fn insert_after(&mut self, previous: LineId, text: &str) -> LineId {
        let id = self.lines.len();
        let next = self.lines[previous].next;
        let start = self.texts.len();
        self.texts.push_str(text);
        self.lines.push(Line::new(start..self.texts.len(), previous, next));
        self.lines[previous].next = id;
        self.lines[next].previous = id;
        id
    }

    /// Adds an atom. It is the author of the lines that this step made, unless they are carried from others.
    pub(super) fn push_atom(&mut self, hidden: &[LineId], shown: &[LineId]) -> AtomIndex {
        let Step { change, writer, start, .. } = *self.current_step();
        let part = self.atoms.last().filter(|last| last.id.0 == change).map_or(0, |last| last.id.1 + 1);
        let id = AtomId(change, part);
        let owner = Some(change).filter(|_| !writer.is_nobody());
        let atom = self.atoms.len();
        let first_flip = self.flips.len();
        for (lines, shows) in [(hidden, false), (shown, true)] {
            for &line in lines {
                let entry = &mut self.lines[line];
                if line >= start.lines && entry.carry.is_none() {
                    entry.origin = id;
                    entry.author = owner;
                }
                entry.visible = shows;
                let previous = entry.last_flip.replace(self.flips.len());
                self.flips.push(Flip { line, shows, atom, previous });
            }
        }
        let step = self.steps.len() - 1;
        let flips = first_flip..self.flips.len();
        self.atoms.push(Atom { id, step, owner, flips, reverts: vec![], undone_by: None });
        atom
    }

    /// The lines `to`, which this step made, get the author of the newest of `from`.
    pub(super) fn push_carry(&mut self, kind: CarryKind, from: &[LineId], to: &[LineId]) {
        let id = self.carries.len();
        let sources = from.iter().map(|line| &self.lines[*line]);
        let Some((author, origin)) = sources.map(|line| (line.author, line.origin)).max() else { return };
        for &line in to {
            let line = &mut self.lines[line];
            line.origin = origin;
            line.author = author;
            line.carry = Some(id);
        }
        for &line in from {
            self.carries_from.entry(line).or_default().push(id);
        }
        self.carries.push(Carry { kind, step: self.steps.len() - 1, from: from.to_vec(), to: to.to_vec() });
    }

    pub(super) fn mark(&mut self, atom: AtomIndex, undone_by: Option<StepIndex>) {
        let was = std::mem::replace(&mut self.atoms[atom].undone_by, undone_by);
        self.marks.push(Mark { atom, was, by_return: self.current_step().is_return });
    }
}
