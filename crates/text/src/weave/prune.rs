//! Drops the oldest steps. The lines that are left keep their authors.

use std::collections::BTreeMap;

use super::{ChangeId, HEAD, Lengths, LineId, Weave};

impl Weave {
    /// Makes the version before the change `first_kept` the start of the history. Text that had gone by then is erased.
    pub fn prune(&mut self, first_kept: ChangeId) {
        let base = self.steps.partition_point(|step| step.change < first_kept).max(1) - 1;
        let end = Lengths {
            lines: self.lines.len(),
            flips: self.flips.len(),
            atoms: self.atoms.len(),
            carries: self.carries.len(),
            marks: self.marks.len(),
        };
        let cut = self.steps.get(base + 1).map_or(end, |step| step.start);
        self.drop_steps(base, cut);
        self.drop_unused_lines();
    }

    fn drop_steps(&mut self, base: usize, cut: Lengths) {
        self.steps.drain(..base);
        self.steps[0].start = Lengths::default();
        self.flips.drain(..cut.flips);
        self.atoms.drain(..cut.atoms);
        self.carries.drain(..cut.carries);
        self.marks.drain(..cut.marks);
        for step in &mut self.steps[1..] {
            let start = &mut step.start;
            start.flips -= cut.flips;
            start.atoms -= cut.atoms;
            start.carries -= cut.carries;
            start.marks =
                self.marks[..start.marks - cut.marks].iter().filter(|mark| mark.atom >= cut.atoms).count();
        }
        self.marks.retain(|mark| mark.atom >= cut.atoms);
        for mark in &mut self.marks {
            mark.atom -= cut.atoms;
            mark.was = mark.was.map(|step| step - base);
        }
        for flip in &mut self.flips {
            flip.atom -= cut.atoms;
            flip.previous = flip.previous.and_then(|previous| previous.checked_sub(cut.flips));
        }
        for atom in &mut self.atoms {
            atom.step -= base;
            atom.flips = atom.flips.start - cut.flips..atom.flips.end - cut.flips;
            atom.reverts =
                atom.reverts.iter().filter_map(|reverted| reverted.checked_sub(cut.atoms)).collect();
            atom.undone_by = atom.undone_by.map(|step| step - base);
        }
        for carry in &mut self.carries {
            carry.step -= base;
        }
        for line in &mut self.lines {
            line.last_flip = line.last_flip.and_then(|flip| flip.checked_sub(cut.flips));
            line.carry = line.carry.and_then(|carry| carry.checked_sub(cut.carries));
        }
    }

    fn drop_unused_lines(&mut self) {
        let mut is_kept: Vec<bool> =
            self.lines.iter().map(|line| line.visible || line.last_flip.is_some()).collect();
        for line in self.carries.iter().flat_map(|carry| &carry.from).chain([&HEAD]) {
            is_kept[*line] = true;
        }
        // For each line and for the end, how many kept lines have a lower id. That is a kept line's new id.
        let mut new_ids: Vec<LineId> = vec![0];
        for kept in &is_kept {
            new_ids.push(new_ids[new_ids.len() - 1] + usize::from(*kept));
        }
        let order: Vec<LineId> =
            self.after(HEAD).filter(|line| is_kept[*line]).map(|line| new_ids[line]).collect();

        let old_texts = std::mem::take(&mut self.texts);
        let mut keeps = is_kept.iter();
        self.lines.retain(|_| keeps.next() == Some(&true));
        for line in &mut self.lines {
            let start = self.texts.len();
            self.texts.push_str(&old_texts[line.text.clone()]);
            line.text = start..self.texts.len();
        }
        let mut previous = HEAD;
        for line in order.into_iter().chain([HEAD]) {
            self.lines[previous].next = line;
            self.lines[line].previous = previous;
            previous = line;
        }
        for step in &mut self.steps {
            step.start.lines = new_ids[step.start.lines];
        }
        for flip in &mut self.flips {
            flip.line = new_ids[flip.line];
        }
        self.carries_from = BTreeMap::new();
        for (id, carry) in self.carries.iter_mut().enumerate() {
            for line in carry.from.iter_mut().chain(&mut carry.to) {
                *line = new_ids[*line];
            }
            for line in &carry.from {
                self.carries_from.entry(*line).or_default().push(id);
            }
        }
        self.find_visible();
    }
}
