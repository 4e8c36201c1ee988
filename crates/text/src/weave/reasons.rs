//! Why each line is in the file, or is not.

use super::{ChangeId, HEAD, LineId, Weave, Writer};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    /// It has been so since before the first change, apart from stashes.
    Old,
    /// This change showed or hid it. It may only have moved or reformatted the line.
    Change(ChangeId),
    /// Git went to a commit, or brought one in.
    Git,
}

pub struct LineReason<'a> {
    /// Without its line end.
    pub text: &'a str,
    pub is_visible: bool,
    pub reason: Reason,
    /// It is greater for a line that was shown or hidden later.
    pub recency: Option<usize>,
    /// The change that first wrote it.
    pub author: Option<ChangeId>,
}

impl Weave {
    /// Every line that the file has had.
    pub fn reasons(&self) -> impl Iterator<Item = LineReason<'_>> {
        (HEAD + 1..self.lines.len()).map(|line| LineReason {
            text: self.text_of(line).trim_end_matches(['\r', '\n']),
            is_visible: self.lines[line].visible,
            reason: self.reason(line),
            recency: self.lines[line].last_flip,
            author: self.lines[line].author,
        })
    }

    fn reason(&self, line: LineId) -> Reason {
        if self.lines[line].last_flip.is_some_and(|flip| self.step_of(flip).writer.is_nobody()) {
            return Reason::Git;
        }
        let Some(flip) = self.cause(line) else { return Reason::Old };
        let atom = &self.atoms[self.flips[flip].atom];
        let is_an_edit = atom.owner == Some(atom.id.0) && self.step_of(flip).writer != Writer::Stash;
        if is_an_edit { Reason::Change(atom.id.0) } else { Reason::Old }
    }
}
