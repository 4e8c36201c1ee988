//! Line identity. A weave holds every line that a file has had, in order, and which change showed or hid each.
//!
//! It is rebuilt by replaying a file's changes, so nothing of it is stored and a save never touches it.

mod apply;
mod hunks;
mod splice;

use std::collections::HashMap;
use std::ops::Range;

pub use hunks::{HunkState, HunkText, NetHunk, NetText};
use serde::{Deserialize, Serialize};
pub use splice::Splice;

use crate::diff::split_lines;

pub type ChangeId = i64;

/// Stands for whatever happened before the first change.
const BEFORE_HISTORY: ChangeId = 0;

/// The smallest part of a change that can be undone: its id, and which part of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct AtomId(pub ChangeId, pub u32);

type LineId = usize;

/// The list of lines is a ring through this one, which is never visible.
const HEAD: LineId = 0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct State {
    visible: bool,
    /// The change that made it so. An undo puts back the state from before, and so leaves no mark here.
    by: ChangeId,
}

const UNBORN: State = State { visible: false, by: BEFORE_HISTORY };

struct Line {
    /// In `Weave::texts`, always with a line end.
    text: Range<usize>,
    /// It lacks that line end whenever it is the last line. So appending to it does not change it.
    bare: bool,
    /// The change that hid it only to add or remove that line end. It did not leave, so it cannot return.
    twinned_by: Option<ChangeId>,
    /// The atom that first wrote it.
    origin: Option<AtomId>,
    state: State,
    previous: LineId,
    next: LineId,
}

#[derive(Debug, Clone, Copy)]
struct Flip {
    line: LineId,
    from: State,
    to: State,
}

struct Atom {
    id: AtomId,
    flips: Vec<Flip>,
}

pub struct Weave {
    texts: String,
    lines: Vec<Line>,
    visible: Vec<LineId>,
    /// In the order of their ids.
    atoms: Vec<Atom>,
}

impl Weave {
    /// Starts from `text`, whose lines are credited to `origin`, or to nobody.
    pub fn new(text: &str, origin: Option<ChangeId>) -> Self {
        let head = Line {
            text: 0..0,
            bare: false,
            twinned_by: None,
            origin: None,
            state: UNBORN,
            previous: HEAD,
            next: HEAD,
        };
        let mut weave = Self {
            texts: String::with_capacity(text.len()),
            lines: vec![head],
            visible: vec![],
            atoms: vec![],
        };
        let lines = split_lines(text);
        let is_crlf = lines.first().is_some_and(|line| line.ends_with("\r\n"));
        for line in lines {
            let id = weave.insert_after(weave.lines.len() - 1, &ended(line, is_crlf));
            weave.lines[id].state.visible = true;
            weave.lines[id].bare = !line.ends_with('\n');
            weave.lines[id].origin = origin.map(|change| AtomId(change, 0));
            weave.visible.push(id);
        }
        weave
    }

    pub fn text(&self) -> String {
        self.render(&self.visible)
    }

    /// For each line, the change that first wrote it, or `None` if it is older than the history.
    pub fn origins(&self) -> impl Iterator<Item = Option<ChangeId>> {
        self.visible.iter().map(|line| self.lines[*line].origin.map(|AtomId(change, _)| change))
    }

    fn text_of(&self, line: LineId) -> &str {
        &self.texts[self.lines[line].text.clone()]
    }

    fn render(&self, lines: &[LineId]) -> String {
        let mut text = self.concat(lines);
        if self.ends_bare(lines) {
            text.truncate(text.len() - if text.ends_with("\r\n") { 2 } else { 1 });
        }
        text
    }

    fn concat(&self, lines: &[LineId]) -> String {
        let mut text = String::with_capacity(lines.iter().map(|line| self.text_of(*line).len()).sum());
        text.extend(lines.iter().map(|line| self.text_of(*line)));
        text
    }

    fn ends_bare(&self, lines: &[LineId]) -> bool {
        lines.last().is_some_and(|last| self.lines[*last].bare)
    }

    /// Every line, visible or not.
    fn in_order(&self) -> impl Iterator<Item = LineId> {
        let next = |line: &LineId| Some(self.lines[*line].next).filter(|next| *next != HEAD);
        std::iter::successors(next(&HEAD), next)
    }

    fn insert_after(&mut self, previous: LineId, text: &str) -> LineId {
        let (id, next, start) = (self.lines.len(), self.lines[previous].next, self.texts.len());
        self.texts.push_str(text);
        self.lines.push(Line {
            text: start..self.texts.len(),
            bare: false,
            twinned_by: None,
            origin: None,
            state: UNBORN,
            previous,
            next,
        });
        self.lines[previous].next = id;
        self.lines[next].previous = id;
        id
    }

    fn atom(&self, id: AtomId) -> Option<&Atom> {
        self.atoms.binary_search_by_key(&id, |atom| atom.id).ok().map(|at| &self.atoms[at])
    }

    /// What these atoms, given in order, come to for each line that they show or hide in the end.
    fn net_flips(&self, atoms: &[AtomId]) -> Vec<Flip> {
        let mut net: HashMap<LineId, Flip> = HashMap::new();
        for flip in atoms.iter().filter_map(|id| self.atom(*id)).flat_map(|atom| &atom.flips) {
            net.entry(flip.line).or_insert(*flip).to = flip.to;
        }
        net.into_values().filter(|flip| flip.from.visible != flip.to.visible).collect()
    }
}

/// Gives a last line the line end that it lacks, in a way that [`Weave::render`] takes off again.
fn ended(line: &str, is_crlf: bool) -> std::borrow::Cow<'_, str> {
    match line {
        _ if line.ends_with('\n') => line.into(),
        _ if is_crlf || line.ends_with('\r') => format!("{line}\r\n").into(),
        _ => format!("{line}\n").into(),
    }
}
