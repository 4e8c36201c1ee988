//! Weaves in one new version of the file.

use std::collections::HashSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::align::Alignment;
use super::{CarryKind, ChangeId, HEAD, LineId, VersionKey, Weave, Writer, ended, line_end};
use crate::diff::{Lines, split_lines};
use crate::layout::{Kind, Piece};

#[derive(Clone, Copy)]
pub struct Write<'a> {
    /// The change's id, which is no lower than any that was woven in before.
    pub change: ChangeId,
    pub writer: Writer,
    pub version: VersionKey,
    pub text: &'a str,
    pub imports: &'a [Import],
}

/// Lines of a new text that were moved there from another file, and the change that wrote them in that one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Import {
    pub lines: Range<usize>,
    pub author: Option<ChangeId>,
}

/// Where a piece goes: after one line of the new text, and before one of the old.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub(super) after: LineId,
    pub(super) before: LineId,
}

impl Weave {
    pub fn write(&mut self, write: &Write) {
        self.begin_step(write.change, write.writer, write.version);
        if !self.return_to_version() && !self.return_parked_work(write.text) {
            let mut lines = split_lines(write.text);
            let last = lines.pop().map(|last| self.ended_as_before(last, write.text));
            lines.extend(last.as_deref());
            self.edit(&lines);
            self.credit_imports(write.imports);
            self.fix_final_newline(!write.text.ends_with('\n'));
        }
        self.credit_unstashing();
    }

    /// A last line that has lost its line end is compared as if it had kept it.
    fn ended_as_before(&self, last: &str, text: &str) -> String {
        let is_it = |line: &&str| line.strip_suffix(line_end(line)) == Some(last);
        let earlier = self.visible.last().map(|line| self.text_of(*line)).filter(is_it);
        earlier.map_or_else(|| ended(last, text).into_owned(), str::to_owned)
    }

    fn edit(&mut self, new: &Lines) {
        let Alignment { pieces, moves } = self.align(new);
        let old = std::mem::take(&mut self.visible);
        let moved_away: HashSet<usize> = moves.iter().map(|(from, _)| *from).collect();
        let moved_here: HashSet<usize> = moves.iter().map(|(_, to)| *to).collect();
        let moving: HashSet<LineId> = moved_away.iter().map(|at| old[*at]).collect();
        let mut visible = Vec::with_capacity(new.len());
        let mut done = 0;
        for piece in &pieces {
            visible.extend(&old[done..piece.old.start]);
            done = piece.old.end;
            let slot = Slot {
                after: visible.last().copied().unwrap_or(HEAD),
                before: old.get(piece.old.end).copied().unwrap_or(HEAD),
            };
            let removed = &old[piece.old.clone()];
            let texts = &new[piece.new.clone()];
            let mut returning = self.returning_lines(slot, removed, texts);
            for (at, line) in piece.new.clone().zip(&mut returning) {
                // A line that moves stays in the file, so no other form of it comes back.
                let moves_on = |line: LineId| self.relatives(line).iter().any(|form| moving.contains(form));
                line.take_if(|line| moved_here.contains(&at) || moves_on(*line));
            }
            let has_moves = piece.old.clone().any(|at| moved_away.contains(&at))
                || piece.new.clone().any(|at| moved_here.contains(&at));
            let is_one_for_one = removed.len() == texts.len() && piece.kind != Kind::Layout && !has_moves;
            visible.extend(match piece.kind {
                Kind::Layout if returning.contains(&None) => self.reformat(removed, texts),
                _ if is_one_for_one && returning.iter().all(Option::is_none) => {
                    self.replace_each(removed, texts)
                }
                _ => self.replace(slot, removed, texts, &returning),
            });
        }
        visible.extend(&old[done..]);
        self.visible = visible;
        for (from, to) in moves {
            self.push_carry(CarryKind::Move, &[old[from]], &[self.visible[to]]);
        }
        self.carry_spacing(&pieces, &old);
        self.reclaim_parked_lines();
    }

    fn reformat(&mut self, removed: &[LineId], texts: &Lines) -> Vec<LineId> {
        let mut cursor = removed[removed.len() - 1];
        let mut added = Vec::with_capacity(texts.len());
        for text in texts {
            cursor = self.insert_after(cursor, text);
            added.push(cursor);
        }
        self.push_carry(CarryKind::Layout, removed, &added);
        self.push_atom(removed, &added);
        added
    }

    /// Each new line goes beside the one that it replaces, so that either pair can be undone alone.
    fn replace_each(&mut self, removed: &[LineId], texts: &Lines) -> Vec<LineId> {
        let mut added = Vec::with_capacity(texts.len());
        for (&old, text) in removed.iter().zip(texts) {
            let new = self.insert_after(old, text);
            self.push_atom(&[old], &[new]);
            added.push(new);
        }
        added
    }

    fn replace(
        &mut self,
        slot: Slot,
        removed: &[LineId],
        texts: &Lines,
        returning: &[Option<LineId>],
    ) -> Vec<LineId> {
        let mut cursor = slot.after;
        let mut added = Vec::with_capacity(texts.len());
        for (index, text) in texts.iter().enumerate() {
            if let Some(line) = returning[index] {
                cursor = line;
            } else {
                if index == 0 || returning[index - 1].is_some() {
                    let limit = returning[index..].iter().flatten().next().copied().unwrap_or(slot.before);
                    cursor = self.place_for_new_lines(cursor, limit);
                }
                cursor = self.insert_after(cursor, text);
            }
            added.push(cursor);
        }
        self.push_atom(removed, &added);
        added
    }

    /// Where new lines go: after those that they replace, and after the hidden lines that once replaced the line above.
    /// Otherwise the two would change places if those came back.
    fn place_for_new_lines(&self, after: LineId, limit: LineId) -> LineId {
        let onwards = |line| self.after(line).take_while(move |next| *next != limit);
        let above = onwards(after).filter(|line| self.lines[*line].visible).last().unwrap_or(after);
        let atoms: HashSet<_> = self.history_of(above).map(|flip| self.flips[flip].atom).collect();
        let has_replaced_it = |line: &LineId| {
            self.history_of(*line)
                .last()
                .is_some_and(|flip| self.flips[flip].shows && atoms.contains(&self.flips[flip].atom))
        };
        onwards(above).take_while(has_replaced_it).last().unwrap_or(above)
    }

    /// The blank lines that a formatter adds belong to the newer of the lines beside them, and go when that does.
    fn carry_spacing(&mut self, pieces: &[Piece], old: &[LineId]) {
        let step = self.current_step();
        let count = |kind| pieces.iter().filter(|piece| piece.kind == kind).count();
        let is_sweep = count(Kind::Layout) > count(Kind::Content);
        let only_spaces = !step.writer.is_typing() && count(Kind::Spacing) == pieces.len();
        let first_new = step.start.lines;
        for piece in pieces.iter().filter(|piece| piece.kind == Kind::Spacing) {
            if is_sweep {
                for at in piece.old.clone() {
                    self.push_carry(CarryKind::Layout, &[old[at]], &[]);
                }
            }
            let mut blanks = self.visible[piece.new.clone()].to_vec();
            blanks.retain(|line| *line >= first_new && self.lines[*line].carry.is_none());
            let sides =
                [piece.new.start.wrapping_sub(1), piece.new.end].map(|at| self.visible.get(at).copied());
            let authors = sides.map(|side| side.and_then(|line| self.lines[line].author));
            let is_within_a_hunk = authors[0].is_some() && authors[0] == authors[1];
            if let Some(beside) = sides[usize::from(authors[1] > authors[0] || sides[0].is_none())]
                && !blanks.is_empty()
                && (is_sweep || only_spaces && is_within_a_hunk)
            {
                self.push_carry(CarryKind::Padding, &[beside], &blanks);
            }
        }
    }

    fn credit_imports(&mut self, imports: &[Import]) {
        let first_new = self.current_step().start.lines;
        for import in imports {
            for &line in self.visible.get(import.lines.clone()).unwrap_or_default() {
                if line >= first_new && self.lines[line].carry.is_none() {
                    self.lines[line].author = import.author;
                }
            }
        }
    }

    /// Adding or removing the final newline is a change of the last line's layout.
    fn fix_final_newline(&mut self, bare: bool) {
        let Some(last) = self.visible.pop_if(|last| self.lines[*last].bare != bare) else { return };
        let mut line = last;
        if last < self.current_step().start.lines {
            let text = self.text_of(last).to_owned();
            line = self.reformat(&[last], &[&text])[0];
        }
        self.lines[line].bare = bare;
        self.visible.push(line);
    }
}
