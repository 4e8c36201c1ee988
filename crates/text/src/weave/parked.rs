//! "Parked" work is what git took away into a stash or another commit. This finds it when it comes back on top of other
//! lines.

use std::collections::HashMap;

use super::{AtomIndex, CarryKind, ChangeId, Flip, FlipId, HEAD, LineId, Step, Weave, Writer};
use crate::blocks::common_blocks;

/// How many steps back git may have parked a line that comes back in another place.
const PARKING_REACH: usize = 64;
/// How many of the last steps that parked work a new version is compared with.
const PARKINGS_TRIED: usize = 4;
/// Keeps a block from reaching across lines that are not candidates.
const GAP: &str = "\0";

impl Weave {
    /// If the text is today's plus work that git lately parked, shows those very lines again. Says whether it did.
    pub(super) fn return_parked_work(&mut self, text: &str) -> bool {
        let now = self.steps.len() - 1;
        if self.steps[now].writer.is_typing() {
            return false;
        }
        // An autostash shows only as a command that went back to a version.
        let takes_away = |at: &usize| {
            let step = &self.steps[*at];
            step.writer.parks() || step.is_return && matches!(step.writer, Writer::Command(_))
        };
        let recent = (now.saturating_sub(PARKING_REACH)..now).rev();
        for step in recent.filter(takes_away).take(PARKINGS_TRIED) {
            let start = self.steps[step].start;
            let end = self.steps[step + 1].start;
            let all: Vec<FlipId> = (start.flips..end.flips).collect();
            // A checkout also hides and shows lines that have no author, which are left as they are.
            let atoms = (start.atoms..end.atoms).filter(|atom| self.takes_work_away(*atom));
            let anyones: Vec<FlipId> = atoms.flat_map(|atom| self.atoms[atom].flips.clone()).collect();
            let Some(was_visible) = [all, anyones].iter().find_map(|flips| self.reversed_into(flips, text))
            else {
                continue;
            };
            let marks =
                Vec::from_iter(self.marks[start.marks..end.marks].iter().map(|mark| (mark.atom, mark.was)));
            if self.is_work_done_again(was_visible.keys().copied(), &marks) {
                return false;
            }
            self.go_back(&was_visible, marks);
            return true;
        }
        false
    }

    /// Whether an atom reverses someone's flip, or is the other end of a move that may do so.
    fn takes_work_away(&self, atom: AtomIndex) -> bool {
        let is_anyones = |flip: FlipId| self.atoms[self.flips[flip].atom].owner.is_some();
        let step = self.atoms[atom].step;
        self.flips_of(atom).iter().any(|flip| {
            let mut carries = self.carries_of(flip.line).chain(self.carry_into(flip.line));
            flip.previous.is_some_and(is_anyones) || carries.any(|carry| self.carries[carry].step == step)
        })
    }

    /// The visibility that these flips' lines had before them, if reversing the flips is possible and gives `text`.
    fn reversed_into(&self, flips: &[FlipId], text: &str) -> Option<HashMap<LineId, bool>> {
        let mut was_visible = HashMap::new();
        let mut length: usize = self.visible.iter().map(|line| self.text_of(*line).len()).sum();
        for &id in flips {
            let Flip { line, shows, .. } = self.flips[id];
            if self.lines[line].visible != shows {
                return None;
            }
            was_visible.insert(line, !shows);
            length =
                if shows { length - self.text_of(line).len() } else { length + self.text_of(line).len() };
        }
        if was_visible.is_empty() || length.abs_diff(text.len()) > "\r\n".len() {
            return None;
        }
        let is_shown = |line: &LineId| was_visible.get(line).copied().unwrap_or(self.lines[*line].visible);
        let lines: Vec<LineId> = self.after(HEAD).filter(is_shown).collect();
        (self.render(&lines) == text).then_some(was_visible)
    }

    /// Finds lines that git took away among those that this step made. Their block may have moved meanwhile.
    pub(super) fn reclaim_parked_lines(&mut self) {
        let Step { writer, start, .. } = *self.current_step();
        if writer.is_typing() || start.lines == self.lines.len() {
            return;
        }
        let parked = self.parked_lines();
        if parked.is_empty() {
            return;
        }
        let old: Vec<&str> = parked.iter().map(|line| self.text_of(*line)).collect();
        let is_unexplained = |line: LineId| line >= start.lines && self.lines[line].carry.is_none();
        let new: Vec<&str> = self
            .visible
            .iter()
            .map(|line| if is_unexplained(*line) { self.text_of(*line) } else { GAP })
            .collect();
        let mut blocks = common_blocks(&old, &new);
        // A run can write one short line by chance.
        blocks.retain(|block| writer.author().is_none() || block.is_substantial(&new));
        for block in blocks {
            for offset in 0..block.count {
                self.push_carry(
                    CarryKind::Move,
                    &[parked[block.old + offset]],
                    &[self.visible[block.new + offset]],
                );
            }
        }
    }

    /// The lines with an author that git hid lately, and that are not in the file in any form.
    fn parked_lines(&self) -> Vec<LineId> {
        let mut parked = Vec::new();
        for pair in self.steps[self.steps.len().saturating_sub(PARKING_REACH)..].windows(2) {
            if !pair[0].writer.parks() {
                continue;
            }
            for flip in pair[0].start.flips..pair[1].start.flips {
                let line = self.flips[flip].line;
                let entry = &self.lines[line];
                if !entry.visible && entry.author.is_some() && self.cause(line) == Some(flip) {
                    let is_back = self.relatives(line).iter().any(|form| self.lines[*form].visible);
                    parked.extend((!is_back).then_some(line));
                }
            }
        }
        parked
    }

    /// Putting a stash back is no work of whoever does it. Those atoms count as the stash's, which they cancel.
    pub(super) fn credit_unstashing(&mut self) {
        let Step { writer: Writer::Command(_), start, .. } = *self.current_step() else { return };
        for atom in start.atoms..self.atoms.len() {
            if let Some(stash) = self.stash_reversed_by(atom) {
                self.atoms[atom].owner = Some(stash);
            }
        }
    }

    fn stash_reversed_by(&self, atom: AtomIndex) -> Option<ChangeId> {
        let flips = self.flips_of(atom);
        let only_deletes = flips.iter().all(|flip| !flip.shows);
        let mut stash = None;
        for flip in flips.iter().filter(|flip| flip.shows || only_deletes) {
            let source = self.lines[flip.line].carry.filter(|_| flip.previous.is_none());
            let source = source.map(|carry| self.carries[carry].from[0]);
            // A line that was in the file until this step had come back already, as with a commit.
            if source.is_some_and(|line| self.lines[line].last_flip >= Some(self.current_step().start.flips))
            {
                return None;
            }
            let reversed = self.last_edit(source.unwrap_or(flip.line))?;
            let by = self.flips[reversed].atom;
            let is_opposite = self.flips[reversed].shows != flip.shows
                && (!only_deletes || self.flips_of(by).iter().all(|flip| flip.shows));
            if self.step_of(reversed).writer != Writer::Stash || !is_opposite {
                return None;
            }
            stash = self.atoms[by].owner;
        }
        stash
    }

    /// The line's last flip before this step, apart from those of moves of HEAD.
    fn last_edit(&self, line: LineId) -> Option<FlipId> {
        let first_of_step = self.current_step().start.flips;
        self.history_of(line).find(|flip| *flip < first_of_step && !self.step_of(*flip).writer.is_nobody())
    }
}
