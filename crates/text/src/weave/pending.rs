//! The difference between a committed text and the file, in parts that can be committed apart.

use std::collections::{BTreeSet, HashMap};

use super::responsibility::{NOBODY, Responsibility, Surroundings};
use super::{AtomId, BEFORE_HISTORY, HEAD, LineId, Weave, Writer, ended, line_end};
use crate::diff::split_lines;

/// Stands for the removal of committed lines that this file has never had.
const NEVER_HAD: AtomId = AtomId(BEFORE_HISTORY, 1);

#[derive(Debug, Default)]
pub struct Pending {
    pub parts: Vec<PendingPart>,
    /// The lines of both texts, in one order.
    rows: Vec<Row>,
}

/// What is left to commit of one atom. That may be no line, if others have since replaced all that it wrote.
#[derive(Debug)]
pub struct PendingPart {
    /// `None` for what no recorded edit did.
    pub atom: Option<AtomId>,
    /// It removes committed lines that the file has never had, as when an earlier file of its name was moved away.
    pub was_never_here: bool,
    pub added: usize,
    pub removed: usize,
    /// Where it is in the file, counting from 1. It is 0 if it has no line.
    pub line: usize,
    /// The parts whose lines it replaced or lies inside, and those that have since replaced its lines.
    pub needs: BTreeSet<usize>,
}

#[derive(Debug)]
struct Row {
    text: String,
    bare: bool,
    /// The part that the row differs by, and whether that adds it.
    differs: Option<(usize, bool)>,
}

struct Builder<'a> {
    weave: &'a Weave,
    responsibility: Responsibility<'a>,
    pending: Pending,
    parts_by_atom: HashMap<AtomId, usize>,
    /// How many of the file's lines the rows have so far.
    lines_passed: usize,
}

impl Weave {
    pub fn pending(&self, committed: &str, surroundings: Surroundings) -> Pending {
        let found = self.find_lines(committed);
        let mut builder = Builder {
            weave: self,
            responsibility: Responsibility::new(
                self,
                found.iter().flatten().copied().collect(),
                surroundings,
            ),
            pending: Pending::default(),
            parts_by_atom: HashMap::new(),
            lines_passed: 0,
        };
        let mut old = split_lines(committed).into_iter().zip(found).peekable();
        for line in self.after(HEAD).map(Some).chain([None]) {
            // The file has never had these.
            while let Some((text, _)) = old.next_if(|(_, found)| found.is_none()) {
                builder.add_row(&ended(text, committed), !text.ends_with('\n'), Some((NEVER_HAD, false)));
            }
            let Some(line) = line else { break };
            builder.add_line(line, old.next_if(|(_, found)| *found == Some(line)).map(|(text, _)| text));
        }
        builder.link_nested_parts();
        builder.link_replacements();
        builder.pending
    }
}

impl Pending {
    /// Each with its part.
    pub fn added_lines(&self) -> impl Iterator<Item = (usize, &str)> {
        self.rows.iter().filter_map(|row| {
            row.differs.filter(|(_, adds)| *adds).map(|(part, _)| (part, row.text.as_str()))
        })
    }

    /// The committed text, with the parts that are chosen.
    pub fn text_with(&self, is_chosen: impl Fn(usize) -> bool) -> String {
        let is_in = |row: &&Row| row.differs.is_none_or(|(part, adds)| is_chosen(part) == adds);
        let mut text: String = self.rows.iter().filter(is_in).map(|row| row.text.as_str()).collect();
        if self.rows.iter().rfind(is_in).is_some_and(|last| last.bare) {
            text.truncate(text.len() - line_end(&text).len());
        }
        text
    }
}

impl Builder<'_> {
    /// `committed` is the line as the committed text has it, if it does.
    fn add_line(&mut self, line: LineId, committed: Option<&str>) {
        let weave = self.weave;
        let entry = &weave.lines[line];
        let differs = match (committed.is_some(), entry.visible) {
            (false, false) => return,
            (true, true) => None,
            (true, false) => Some((self.responsibility.remover_of(line), false)),
            (false, true) => Some((self.responsibility.writer_of(line), true)),
        };
        let bare = entry.bare || committed.is_some_and(|text| !text.ends_with('\n'));
        self.add_row(weave.text_of(line), bare, differs);
    }

    fn add_row(&mut self, text: &str, bare: bool, differs: Option<(AtomId, bool)>) {
        let differs = differs.map(|(atom, adds)| (self.part_of(atom), adds));
        if let Some((part, adds)) = differs {
            let part = &mut self.pending.parts[part];
            *(if adds { &mut part.added } else { &mut part.removed }) += 1;
            if part.line == 0 {
                part.line = self.lines_passed + 1;
            }
        }
        self.lines_passed += usize::from(differs.is_none_or(|(_, adds)| adds));
        self.pending.rows.push(Row { text: text.into(), bare, differs });
    }

    fn part_of(&mut self, atom: AtomId) -> usize {
        *self.parts_by_atom.entry(atom).or_insert_with(|| {
            self.pending.parts.push(PendingPart {
                atom: Some(atom).filter(|atom| atom.0 != BEFORE_HISTORY),
                was_never_here: atom == NEVER_HAD,
                added: 0,
                removed: 0,
                line: 0,
                needs: BTreeSet::new(),
            });
            self.pending.parts.len() - 1
        })
    }

    /// Lines that were put between the lines of one part make no sense without that.
    fn link_nested_parts(&mut self) {
        let Pending { parts, rows } = &mut self.pending;
        for block in rows.split(|row| row.differs.is_none()) {
            let added = Vec::from_iter(
                block.iter().filter_map(|row| row.differs.filter(|(_, adds)| *adds)).map(|(part, _)| part),
            );
            let ends: HashMap<usize, usize> =
                added.iter().enumerate().map(|(at, part)| (*part, at)).collect();
            let mut open: Vec<usize> = Vec::new();
            for (at, part) in added.into_iter().enumerate() {
                while open.pop_if(|outer| ends[outer] < at).is_some() {}
                if open.last() != Some(&part) {
                    parts[part].needs.extend(open.last());
                    open.push(part);
                }
            }
        }
    }

    /// Follows the lines that came and went since the commit. This can add parts without lines, which are followed too.
    fn link_replacements(&mut self) {
        let weave = self.weave;
        let mut part = 0;
        while part < self.pending.parts.len() {
            let atom = self.pending.parts[part].atom.and_then(|id| weave.atom_index(id));
            for flip in atom.iter().flat_map(|atom| weave.flips_of(*atom)) {
                if self.responsibility.committed.contains(&flip.line) || weave.today(flip.line).is_some() {
                    continue;
                }
                let last_form = weave.later_forms(flip.line).pop_last().unwrap_or(flip.line);
                let other = if flip.shows {
                    self.responsibility.remover_of(last_form)
                } else {
                    self.responsibility.writer_of(flip.line)
                };
                // An undo that has taken back some of an atom's lines has not changed the rest.
                let is_an_undo = weave
                    .atom_index(other)
                    .is_some_and(|it| weave.steps[weave.atoms[it].step].writer == Writer::Sidebench);
                if !(flip.shows && (is_an_undo || other == NOBODY)) {
                    let other = self.part_of(other);
                    self.pending.parts[part].needs.extend((other != part).then_some(other));
                }
            }
            part += 1;
        }
    }
}
