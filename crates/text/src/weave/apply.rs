//! Replays one change on a weave.

use std::borrow::Cow;
use std::ops::Range;

use super::{Atom, AtomId, ChangeId, Flip, HEAD, Line, LineId, Splice, State, Weave, ended};
use crate::diff::edits;

/// How many hidden lines beyond a change's own size are searched for ones that it brings back.
const RETURN_REACH: usize = 64;
/// Marks a new line until the atom that it belongs to has its number.
const UNNUMBERED: u32 = u32::MAX;

impl Weave {
    /// Applies a change, whose id must be above all earlier ones. Returns false, and does nothing, if it
    /// does not fit the text.
    ///
    /// An added line that equals a hidden one at its place is that line again, if `may_return` says so of
    /// the change that hid it.
    pub fn apply(
        &mut self,
        change: ChangeId,
        splices: &[Splice],
        may_return: &dyn Fn(ChangeId) -> bool,
    ) -> bool {
        if splices.last().is_some_and(|last| last.old.end > self.visible.len()) {
            return false;
        }
        let unended = self.unended_after(splices);
        let tail: Vec<Cow<str>>;
        let mut splices = splices.to_vec();
        // Appending to a last line that lacks its newline must not make it a new line.
        if let Some(last) = splices
            .pop_if(|last| last.old.end == self.visible.len() && (self.ends_bare(&self.visible) || unended))
        {
            let old: Vec<&str> =
                self.visible[last.old.clone()].iter().map(|line| self.text_of(*line)).collect();
            let first = self.visible.first().map(|line| self.text_of(*line)).or(last.added.first().copied());
            let is_crlf = first.is_some_and(|line| line.ends_with("\r\n"));
            tail = last.added.iter().map(|line| ended(line, is_crlf)).collect();
            let new: Vec<&str> = tail.iter().map(AsRef::as_ref).collect();
            splices.extend(edits(&old, &new).into_iter().map(|edit| Splice {
                old: last.old.start + edit.old.start..last.old.start + edit.old.end,
                added: new[edit.new].to_vec(),
            }));
        }

        let mut replacements = Vec::with_capacity(splices.len());
        let mut done = 0;
        for index in 0..splices.len() {
            // Staying a line apart from its neighbours keeps it a splice of its own.
            let end =
                splices.get(index + 1).map_or(self.visible.len(), |next| next.old.start.saturating_sub(1));
            let splice = &mut splices[index];
            self.slide_out_of_atoms(splice, done + usize::from(index > 0)..end);
            replacements.push((splice.old.clone(), self.splice_in(change, splice, may_return)));
            done = splice.old.end;
        }
        self.replace_visible(replacements);
        self.settle_final_newline(change, unended, may_return);
        true
    }

    /// Applies an undo, which flips back the very lines of some hunks. Returns false, and does nothing,
    /// unless `is_its_result` accepts the text: history that it names may have been dropped.
    pub fn apply_undo(
        &mut self,
        change: ChangeId,
        hunks: &[Vec<AtomId>],
        is_its_result: impl FnOnce(&str) -> bool,
    ) -> bool {
        let visible = self.visible_without(hunks);
        if !is_its_result(&self.render(&visible)) {
            return false;
        }
        for hunk in hunks {
            let targets = self.net_flips(hunk).into_iter().map(|flip| (flip.line, flip.from)).collect();
            self.push_atom(change, targets);
        }
        self.visible = visible;
        true
    }

    /// Only what lies between the first range and the last is copied, since most changes are small.
    fn replace_visible(&mut self, replacements: Vec<(Range<usize>, Vec<LineId>)>) {
        let start = replacements.first().map_or(0, |(old, _)| old.start);
        let (mut middle, mut done) = (Vec::new(), start);
        for (old, added) in replacements {
            middle.extend(self.visible[done..old.start].iter().chain(&added));
            done = old.end;
        }
        self.visible.splice(start..done, middle);
    }

    fn unended_after(&self, splices: &[Splice]) -> bool {
        match splices.last().filter(|last| last.old.end == self.visible.len()) {
            Some(last) => last.added.last().is_some_and(|line| !line.ends_with('\n')),
            None => self.ends_bare(&self.visible),
        }
    }

    /// Adding or removing the final newline replaces the last line with a twin, which keeps its author.
    fn settle_final_newline(&mut self, change: ChangeId, bare: bool, may_return: &dyn Fn(ChangeId) -> bool) {
        let Some(last) = self.visible.last().copied().filter(|last| self.lines[*last].bare != bare) else {
            return;
        };
        let Line { origin, previous, next, .. } = self.lines[last];
        if origin.is_some_and(|AtomId(written_by, _)| written_by == change) {
            self.lines[last].bare = bare;
            return;
        }
        let is_twin = |other: &LineId| {
            let state = self.lines[*other].state;
            !state.visible
                && self.lines[*other].bare == bare
                && self.text_of(*other) == self.text_of(last)
                && may_return(state.by)
        };
        let earlier_twin = [previous, next].into_iter().find(is_twin);
        let text = self.text_of(last).to_owned();
        let twin = earlier_twin.unwrap_or_else(|| self.insert_after(last, &text));
        self.push_atom(
            change,
            vec![(last, State { visible: false, by: change }), (twin, State { visible: true, by: change })],
        );
        if earlier_twin.is_none() {
            (self.lines[twin].bare, self.lines[twin].origin) = (bare, origin);
        }
        self.lines[last].twinned_by = Some(change);
        self.visible.pop();
        self.visible.push(twin);
    }

    /// A diff can place an insertion or deletion anywhere along equal lines. This picks the nearest place
    /// within `room` that cuts no earlier atom in two.
    fn slide_out_of_atoms(&self, splice: &mut Splice, room: Range<usize>) {
        let Splice { old, added } = splice;
        let origin = |at: usize| self.visible.get(at).and_then(|line| self.lines[*line].origin);
        let cuts = |at: usize| at > 0 && origin(at).is_some() && origin(at - 1) == origin(at);
        let is_clear = |start: usize| !cuts(start) && !cuts(start + old.len());
        if is_clear(old.start) || old.start < old.end && !added.is_empty() {
            return;
        }
        let text = |at: usize| self.text_of(self.visible[at]);
        let count = added.len();
        let fits_up = |by: &usize| {
            let leaving = if count > 0 { added[count - 1 - (by - 1) % count] } else { text(old.end - by) };
            text(old.start - by) == leaving
        };
        let fits_down = |by: &usize| {
            let leaving = if count > 0 { added[(by - 1) % count] } else { text(old.start + by - 1) };
            text(old.end + by - 1) == leaving
        };
        let up = (1..=old.start.saturating_sub(room.start)).take_while(fits_up).map(|by| old.start - by);
        let down = (1..=room.end.saturating_sub(old.end)).take_while(fits_down).map(|by| old.start + by);
        let places =
            [up.into_iter().find(|start| is_clear(*start)), down.into_iter().find(|start| is_clear(*start))];
        let Some(start) = places.into_iter().flatten().min_by_key(|start| start.abs_diff(old.start)) else {
            return;
        };
        match start.abs_diff(old.start).checked_rem(count) {
            Some(by) if start < old.start => added.rotate_right(by),
            Some(by) => added.rotate_left(by),
            None => {}
        }
        *old = start..start + old.len();
    }

    /// Hides the old lines and links in the new, which it returns.
    fn splice_in(
        &mut self,
        change: ChangeId,
        splice: &Splice,
        may_return: &dyn Fn(ChangeId) -> bool,
    ) -> Vec<LineId> {
        let removed = self.visible[splice.old.clone()].to_vec();
        let before = splice.old.start.checked_sub(1).map_or(HEAD, |at| self.visible[at]);
        let after = self.visible.get(splice.old.end).copied().unwrap_or(HEAD);
        let returning = self.returning(before, after, splice, may_return);
        let one_for_one = removed.len() == splice.added.len() && returning.iter().all(Option::is_none);

        let any_returns = returning.iter().any(Option::is_some);
        let mut cursor = removed.last().copied().filter(|_| !any_returns).unwrap_or(before);
        let mut added = Vec::with_capacity(returning.len());
        for (index, text) in splice.added.iter().enumerate() {
            if let Some(line) = returning[index] {
                cursor = line;
            } else {
                if one_for_one {
                    // Beside the line that it replaces, so that either pair can be undone alone.
                    cursor = removed[index];
                } else if any_returns && (index == 0 || returning[index - 1].is_some()) {
                    // After the lines that it replaces, as far as the next one that returns.
                    let limit = returning[index..].iter().flatten().next().copied().unwrap_or(after);
                    let onwards = std::iter::successors(Some(self.lines[cursor].next), |line| {
                        Some(self.lines[*line].next)
                    });
                    let replaced = onwards
                        .take_while(|line| *line != limit)
                        .filter(|line| self.lines[*line].state.visible);
                    cursor = replaced.last().unwrap_or(cursor);
                }
                cursor = self.insert_after(cursor, text);
                self.lines[cursor].origin = Some(AtomId(change, UNNUMBERED));
            }
            added.push(cursor);
        }

        let size = if one_for_one { 1 } else { removed.len().max(added.len()).max(1) };
        for start in (0..removed.len().max(added.len())).step_by(size) {
            let part = |lines: &[LineId], visible| {
                lines
                    .iter()
                    .skip(start)
                    .take(size)
                    .map(|line| (*line, State { visible, by: change }))
                    .collect::<Vec<_>>()
            };
            self.push_atom(change, [part(&removed, false), part(&added, true)].concat());
        }
        added
    }

    /// For each added line, the hidden line between `before` and `after` that it brings back, if any.
    fn returning(
        &self,
        before: LineId,
        after: LineId,
        splice: &Splice,
        may_return: &dyn Fn(ChangeId) -> bool,
    ) -> Vec<Option<LineId>> {
        let mut found = vec![None; splice.added.len()];
        let reach = RETURN_REACH + 4 * (splice.added.len() + splice.old.len());
        let backwards =
            std::iter::successors(Some(self.lines[after].previous), |line| Some(self.lines[*line].previous));
        let is_candidate = |line: &LineId| {
            let Line { state, twinned_by, .. } = self.lines[*line];
            !state.visible && twinned_by != Some(state.by) && may_return(state.by)
        };
        let mut hidden: Vec<LineId> =
            backwards.take_while(|line| *line != before).take(reach).filter(is_candidate).collect();
        if hidden.is_empty() || found.is_empty() {
            return found;
        }
        hidden.reverse();
        let texts: Vec<&str> = hidden.iter().map(|line| self.text_of(*line)).collect();
        if let [only] = splice.added[..] {
            return vec![texts.iter().rposition(|text| *text == only).map(|at| hidden[at])];
        }
        let (mut old, mut new) = (0, 0);
        let end = crate::Edit { old: texts.len()..texts.len(), new: found.len()..found.len() };
        for edit in edits(&texts, &splice.added).into_iter().chain([end]) {
            (new..edit.new.start).zip(&hidden[old..]).for_each(|(at, line)| found[at] = Some(*line));
            (old, new) = (edit.old.end, edit.new.end);
        }
        // A few braces and blank lines in common are chance.
        let is_telling =
            |(found, text): (&Option<LineId>, &&str)| found.is_some() && crate::merge::is_telling(text);
        if !found.iter().all(Option::is_some) && !found.iter().zip(&splice.added).any(is_telling) {
            found.fill(None);
        }
        found
    }

    fn push_atom(&mut self, change: ChangeId, targets: Vec<(LineId, State)>) {
        let index = self.atoms.last().filter(|last| last.id.0 == change).map_or(0, |last| last.id.1 + 1);
        let id = AtomId(change, index);
        let flip = |(at, to): (LineId, State)| {
            let line = &mut self.lines[at];
            if line.origin == Some(AtomId(change, UNNUMBERED)) {
                line.origin = Some(id);
            }
            Flip { line: at, from: std::mem::replace(&mut line.state, to), to }
        };
        let flips = targets.into_iter().map(flip).collect();
        self.atoms.push(Atom { id, flips });
    }
}
