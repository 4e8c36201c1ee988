//! Whose edit it is that a line is, or is not, in the file although a commit has it the other way.
//!
//! That is not always the line's author: someone may have moved it here, or written again what was once taken out. Nor
//! is it always the last to touch it, who may only have put back what was set aside.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use super::{AtomId, AtomIndex, BEFORE_HISTORY, ChangeId, FlipId, LineId, Weave, Writer};

/// Stands for what no recorded edit did: it is older than the weave, or git brought it.
pub(super) const NOBODY: AtomId = AtomId(BEFORE_HISTORY, 0);
/// The part number for a change's lines that someone else has since moved here from another file.
const MOVED_HERE: u32 = u32::MAX;

/// What only the journal and git know.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub have_one_author: &'a dyn Fn(ChangeId, ChangeId) -> bool,
    /// Whether a line that was moved here is committed in the file that it came from.
    pub is_committed_elsewhere: &'a dyn Fn(&str) -> bool,
}

pub(super) struct Responsibility<'a> {
    weave: &'a Weave,
    pub(super) committed: HashSet<LineId>,
    surroundings: Surroundings<'a>,
    /// An atom of many lines is asked about once for each of them.
    committed_atoms: RefCell<HashMap<AtomIndex, bool>>,
}

impl<'a> Responsibility<'a> {
    pub(super) fn new(weave: &'a Weave, committed: HashSet<LineId>, surroundings: Surroundings<'a>) -> Self {
        Self { weave, committed, surroundings, committed_atoms: RefCell::default() }
    }

    /// Who put the line in, the last time that it was in the file.
    pub(super) fn writer_of(&self, line: LineId) -> AtomId {
        let weave = self.weave;
        let entry = &weave.lines[line];
        let Some(flip) = self.deciding_flip(line, true) else { return NOBODY };
        // A new form of a committed line is its formatter's. Any other form is its author's.
        let padded = entry.carry.iter().flat_map(|carry| weave.carries[*carry].from.clone());
        let has_committed_form =
            weave.relatives(line).into_iter().chain(padded).any(|form| self.committed.contains(&form));
        if weave.flips[flip].previous.is_some() || has_committed_form {
            return self.editor_at(flip);
        }
        let AtomId(origin, _) = entry.origin;
        let is_an_edit = weave.atom_index(entry.origin).is_some_and(|atom| weave.atoms[atom].owner.is_some());
        match entry.author {
            Some(author) if (self.surroundings.have_one_author)(author, origin) => entry.origin,
            _ if is_an_edit && (self.surroundings.is_committed_elsewhere)(weave.text_of(line)) => {
                entry.origin
            }
            Some(author) => AtomId(author, MOVED_HERE),
            None => NOBODY,
        }
    }

    /// Who took the line out.
    pub(super) fn remover_of(&self, line: LineId) -> AtomId {
        self.deciding_flip(line, false).map_or(NOBODY, |flip| self.editor_at(flip))
    }

    /// The newest flip of that direction which did not merely take back the one before it.
    fn deciding_flip(&self, line: LineId, shows: bool) -> Option<FlipId> {
        let weave = self.weave;
        let mut flips = weave.history_of(line).filter(|flip| weave.flips[*flip].shows == shows);
        flips.find(|flip| weave.flips[*flip].previous.is_none_or(|earlier| !self.takes_back(*flip, earlier)))
    }

    fn takes_back(&self, flip: FlipId, earlier: FlipId) -> bool {
        let [step, earlier_step] = [flip, earlier].map(|flip| self.weave.step_of(flip));
        let is_a_return = self.editor_at(flip) == NOBODY
            || step.writer == Writer::Sidebench
            || earlier_step.writer.parks() && !step.writer.is_typing()
            || earlier_step.writer != Writer::Sidebench
                && self.editor_at(earlier) != NOBODY
                && (self.surroundings.have_one_author)(step.change, earlier_step.change);
        // To reverse what has been committed is new work.
        is_a_return && !self.is_committed(earlier)
    }

    /// Whether the commit has a line that the flip's edit was the first to write.
    fn is_committed(&self, flip: FlipId) -> bool {
        let atom = self.weave.flips[flip].atom;
        let mut written = self.weave.flips_of(atom).iter().filter(|it| it.shows && it.previous.is_none());
        self.editor_at(flip) != NOBODY
            && *self
                .committed_atoms
                .borrow_mut()
                .entry(atom)
                .or_insert_with(|| written.any(|it| self.committed.contains(&it.line)))
    }

    fn editor_at(&self, flip: FlipId) -> AtomId {
        let atom = &self.weave.atoms[self.weave.flips[flip].atom];
        let is_an_edit = atom.owner == Some(atom.id.0) && self.weave.step_of(flip).writer != Writer::Stash;
        if is_an_edit { atom.id } else { NOBODY }
    }
}
