//! Line identity. A weave holds every line that a file has had, in one order, and each step that showed or hid any.
//!
//! So every version of the file is a subset of the lines, and coming back to one only shows and hides. A line never
//! changes its text or its place: one that is reformatted or moved is *carried* to a new line, which keeps its author.

mod align;
mod apply;
mod committed;
mod forms;
mod hunks;
mod net;
mod net_text;
mod parked;
mod pending;
mod prune;
mod reasons;
mod refit;
mod responsibility;
mod returns;
mod reversal;
mod steps;
mod successors;
mod undo;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

pub use apply::{Import, Write};
pub use hunks::{HunkState, NetHunk};
pub use net_text::{HunkText, NetText};
pub use pending::{Pending, PendingPart};
pub use reasons::{LineReason, Reason};
pub use responsibility::Surroundings;
use serde::{Deserialize, Serialize};

use crate::Syntax;
use crate::diff::split_lines;

pub type ChangeId = i64;

/// Stands for a file's bytes. Equal keys mean equal bytes.
pub type VersionKey = u128;

/// Stands for whatever happened before the first change.
const BEFORE_HISTORY: ChangeId = 0;

/// The smallest part of a change that can be undone: its id, and which part of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct AtomId(pub ChangeId, pub u32);

/// Who made a step, as far as that decides whether a line is new or has come back.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Writer {
    /// A save or an edit tool. Equal numbers mean one author.
    Typing(u64),
    /// A program, which may be putting a copy back, with its author if that is known.
    Command(Option<u64>),
    /// `git stash`. Whoever brings its lines back has only cancelled it.
    Stash,
    /// Git went to another commit, and the lines that it hid are still in the one that it left.
    Checkout,
    /// As a checkout, but the branch went along, so its work is meant to be gone.
    Reset,
    /// Git brought in commits, or the file changed unseen.
    Nobody,
    /// An undo, a restore or a repair.
    Sidebench,
}

// Each of these is an index into the weave's list of its kind, which is in the order of time.
type LineId = usize;
type FlipId = usize;
type AtomIndex = usize;
type StepIndex = usize;
type CarryId = usize;

/// The list of lines is a ring through this one, which is never visible.
const HEAD: LineId = 0;

#[derive(Clone, Serialize, Deserialize)]
struct Line {
    /// In `Weave::texts`, always with a line end.
    text: Range<usize>,
    /// The line lacks its line end whenever it is the last one. So appending to the file does not change it.
    bare: bool,
    visible: bool,
    /// The atom that wrote the line's first form.
    origin: AtomId,
    /// The change that blame names.
    author: Option<ChangeId>,
    last_flip: Option<FlipId>,
    /// The carry that made this line, if it is another form of earlier lines.
    carry: Option<CarryId>,
    previous: LineId,
    next: LineId,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Flip {
    line: LineId,
    shows: bool,
    atom: AtomIndex,
    /// The line's flip before this one.
    previous: Option<FlipId>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Atom {
    id: AtomId,
    step: StepIndex,
    /// The change whose work this atom counts as.
    owner: Option<ChangeId>,
    flips: Range<FlipId>,
    /// The atoms that this one takes back, if it is part of an undo.
    reverts: Vec<AtomIndex>,
    undone_by: Option<StepIndex>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum CarryKind {
    Layout,
    Move,
    /// A formatter put the blank lines `to` beside the line `from`, which stays.
    Padding,
}

/// The lines `from` go on as the newer lines `to`.
#[derive(Clone, Serialize, Deserialize)]
struct Carry {
    kind: CarryKind,
    step: StepIndex,
    from: Vec<LineId>,
    to: Vec<LineId>,
}

/// Records that an atom's `undone_by` was changed, and what it was before.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Mark {
    atom: AtomIndex,
    was: Option<StepIndex>,
    /// The file came back to an earlier version, and no undo made this mark.
    by_return: bool,
}

/// One version of the file. A change is one step, or several if git had a part in it.
#[derive(Clone, Serialize, Deserialize)]
struct Step {
    change: ChangeId,
    writer: Writer,
    version: VersionKey,
    /// The step went back to an earlier version.
    is_return: bool,
    /// How long the weave's lists were before the step.
    start: Lengths,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Lengths {
    lines: usize,
    flips: usize,
    atoms: usize,
    carries: usize,
    marks: usize,
}

/// Its serialised form is stored, so a change to any of these types needs a migration.
#[derive(Clone, Serialize, Deserialize)]
pub struct Weave {
    syntax: Syntax,
    texts: String,
    lines: Vec<Line>,
    visible: Vec<LineId>,
    /// The first is the text that the history starts from.
    steps: Vec<Step>,
    atoms: Vec<Atom>,
    flips: Vec<Flip>,
    carries: Vec<Carry>,
    carries_from: BTreeMap<LineId, Vec<CarryId>>,
    marks: Vec<Mark>,
}

impl Weave {
    /// Starts from `text`, whose lines are nobody's.
    pub fn new(text: &str, version: VersionKey, syntax: Syntax) -> Self {
        let first = Step {
            change: BEFORE_HISTORY,
            writer: Writer::Nobody,
            version,
            is_return: false,
            start: Lengths::default(),
        };
        let mut weave = Self {
            syntax,
            texts: String::with_capacity(text.len()),
            lines: vec![Line::new(0..0, HEAD, HEAD)],
            visible: vec![],
            steps: vec![first],
            atoms: vec![],
            flips: vec![],
            carries: vec![],
            carries_from: BTreeMap::new(),
            marks: vec![],
        };
        for line in split_lines(text) {
            let id = weave.insert_after(weave.lines.len() - 1, &ended(line, text));
            weave.lines[id].visible = true;
            weave.lines[id].bare = !line.ends_with('\n');
            weave.visible.push(id);
        }
        weave
    }

    pub fn text(&self) -> String {
        self.render(&self.visible)
    }

    pub fn version(&self) -> VersionKey {
        self.current_step().version
    }

    /// For each line, the change that first wrote it, or `None` if that is nobody's.
    pub fn authors(&self) -> impl Iterator<Item = Option<ChangeId>> {
        self.visible.iter().map(|line| self.lines[*line].author)
    }

    /// The authors of every line that is or can again be in the file, in no order.
    pub fn all_authors(&self) -> impl Iterator<Item = ChangeId> {
        self.lines.iter().filter_map(|line| line.author)
    }

    /// The text and the author of each line that a change took out, in order.
    pub fn removed_by(&self, change: ChangeId) -> Vec<(&str, Option<ChangeId>)> {
        let first = self.atoms.partition_point(|atom| atom.id.0 < change);
        let mut removed = Vec::new();
        for atom in self.atoms[first..].iter().take_while(|atom| atom.id.0 == change) {
            for flip in self.flips[atom.flips.clone()].iter().filter(|flip| !flip.shows) {
                removed.push((self.text_of(flip.line), self.lines[flip.line].author));
            }
        }
        removed
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        self.texts.len()
            + size_of_val(&*self.lines)
            + size_of_val(&*self.flips)
            + size_of_val(&*self.atoms)
            + size_of_val(&*self.steps)
            + size_of_val(&*self.carries) * 3
    }

    /// The length of the lines that are no longer in the file.
    pub fn hidden_bytes(&self) -> usize {
        self.lines.iter().filter(|line| !line.visible).map(|line| line.text.len()).sum()
    }

    fn current_step(&self) -> &Step {
        &self.steps[self.steps.len() - 1]
    }

    fn step_of(&self, flip: FlipId) -> &Step {
        &self.steps[self.atoms[self.flips[flip].atom].step]
    }

    fn flips_of(&self, atom: AtomIndex) -> &[Flip] {
        &self.flips[self.atoms[atom].flips.clone()]
    }

    /// A line's flips, newest first.
    fn history_of(&self, line: LineId) -> impl Iterator<Item = FlipId> {
        std::iter::successors(self.lines[line].last_flip, |flip| self.flips[*flip].previous)
    }

    /// The flip that explains why a line is shown or hidden. A switch to another commit and back is passed over.
    fn cause(&self, line: LineId) -> Option<FlipId> {
        let is_an_edit = |flip: &FlipId| {
            let atom = &self.atoms[self.flips[*flip].atom];
            atom.owner == Some(atom.id.0) && self.steps[atom.step].writer != Writer::Stash
        };
        let last_edit = self.history_of(line).find(is_an_edit);
        last_edit
            .filter(|flip| self.flips[*flip].shows == self.lines[line].visible)
            .or(self.lines[line].last_flip)
    }

    fn was_visible_after(&self, line: LineId, step: StepIndex) -> bool {
        let is_later = |flip: &FlipId| self.atoms[self.flips[*flip].atom].step > step;
        let next_flip = self.history_of(line).take_while(is_later).last();
        next_flip.map_or(self.lines[line].visible, |flip| !self.flips[flip].shows)
    }

    fn text_of(&self, line: LineId) -> &str {
        &self.texts[self.lines[line].text.clone()]
    }

    fn render(&self, lines: &[LineId]) -> String {
        let mut text = String::with_capacity(lines.iter().map(|line| self.text_of(*line).len()).sum());
        text.extend(lines.iter().map(|line| self.text_of(*line)));
        if lines.last().is_some_and(|last| self.lines[*last].bare) {
            text.truncate(text.len() - line_end(&text).len());
        }
        text
    }

    /// The lines below one, visible or not.
    fn after(&self, line: LineId) -> impl Iterator<Item = LineId> {
        let next = |line: &LineId| Some(self.lines[*line].next).filter(|next| *next != HEAD);
        std::iter::successors(next(&line), next)
    }

    /// The lines above one, nearest first.
    fn before(&self, line: LineId) -> impl Iterator<Item = LineId> {
        let previous = |line: &LineId| Some(self.lines[*line].previous).filter(|previous| *previous != HEAD);
        std::iter::successors(previous(&line), previous)
    }

    /// For each line, how many stand before it in the weave.
    fn places(&self) -> Vec<usize> {
        let mut places = vec![0; self.lines.len()];
        for (place, line) in self.after(HEAD).enumerate() {
            places[line] = place;
        }
        places
    }
}

impl Line {
    fn new(text: Range<usize>, previous: LineId, next: LineId) -> Self {
        Self {
            text,
            bare: false,
            visible: false,
            origin: AtomId(BEFORE_HISTORY, 0),
            author: None,
            last_flip: None,
            carry: None,
            previous,
            next,
        }
    }
}

impl Writer {
    fn author(self) -> Option<u64> {
        match self {
            Self::Typing(author) | Self::Command(Some(author)) => Some(author),
            _ => None,
        }
    }

    fn is_typing(self) -> bool {
        matches!(self, Self::Typing(_))
    }

    fn is_nobody(self) -> bool {
        matches!(self, Self::Checkout | Self::Reset | Self::Nobody)
    }

    /// Whether git still has the lines that this writer hid, and can bring them back.
    fn parks(self) -> bool {
        matches!(self, Self::Stash | Self::Checkout | Self::Reset)
    }
}

/// Gives the last line of `text` the line end that it lacks, in a way that [`Weave::render`] takes off again.
fn ended<'a>(line: &'a str, text: &str) -> Cow<'a, str> {
    if line.ends_with('\n') {
        return line.into();
    }
    let is_crlf = line.ends_with('\r') || text.find('\n').is_some_and(|end| text[..end].ends_with('\r'));
    [line, if is_crlf { "\r\n" } else { "\n" }].concat().into()
}

fn line_end(line: &str) -> &'static str {
    if line.ends_with("\r\n") { "\r\n" } else { "\n" }
}
