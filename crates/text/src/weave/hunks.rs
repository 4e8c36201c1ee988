//! The net effect of some changes as hunks, and the text without them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;

use super::{AtomId, ChangeId, Flip, LineId, Weave};
use crate::Hunk;

const CONTEXT_LINES: usize = 3;

/// `changed` means that someone else has since changed the hunk, or inserted into it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum HunkState {
    Applied,
    Changed,
    Undone,
}

/// Atoms that build on each other's lines, and so are undone together.
#[derive(Debug, Clone)]
pub struct NetHunk {
    /// In order; never empty.
    pub atoms: Vec<AtomId>,
    pub state: HunkState,
    flips: Vec<Flip>,
    /// From its first added line to its last, as places in the weave.
    span: Range<usize>,
}

/// A hunk as a reviewer sees it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct HunkText {
    #[serde(flatten)]
    pub numbers: Hunk,
    /// Where it is in the file today, counting from 1.
    pub line: usize,
    pub removed_text: String,
    pub added_text: String,
    pub context_before: String,
    pub context_after: String,
}

/// Today's text without some hunks and with them, so that they are all that differs.
pub struct NetText {
    pub before: String,
    pub after: String,
    /// In the order in which the hunks were given.
    pub hunks: Vec<HunkText>,
}

impl Weave {
    /// The hunks of the `selected` changes, from the top of the file.
    pub fn hunks(&self, selected: &dyn Fn(ChangeId) -> bool) -> Vec<NetHunk> {
        let order: Vec<LineId> = self.in_order().collect();
        let mut place = vec![0; self.lines.len()];
        order.iter().enumerate().for_each(|(at, line)| place[*line] = at);
        let hunk_of = |mut atoms: Vec<AtomId>| {
            atoms.sort_unstable();
            let flips = self.net_flips(&atoms);
            let added = || flips.iter().filter(|flip| flip.to.visible).map(|flip| place[flip.line]);
            let span = added().min().unwrap_or(0)..added().max().map_or(0, |last| last + 1);
            NetHunk { atoms, state: HunkState::Applied, flips, span }
        };

        let mut parts: Vec<NetHunk> = self.sharing_lines(selected).into_iter().map(hunk_of).collect();
        // What an author inserted into its own hunk is part of it.
        parts.sort_by_key(|part| (part.span.start, part.span.end));
        let mut groups: Vec<(Vec<AtomId>, usize)> = Vec::new();
        for part in parts {
            match groups.last_mut() {
                Some((atoms, end)) if part.span.start < *end => {
                    atoms.extend(part.atoms);
                    *end = part.span.end.max(*end);
                }
                _ => groups.push((part.atoms, part.span.end)),
            }
        }
        let mut hunks: Vec<NetHunk> = groups.into_iter().map(|(atoms, _)| hunk_of(atoms)).collect();
        hunks.retain(|hunk| !hunk.flips.is_empty() || self.was_contested(hunk));
        for hunk in &mut hunks {
            hunk.state = self.state_of(hunk, &order[hunk.span.clone()]);
        }
        hunks.sort_by_cached_key(|hunk| hunk.flips.iter().map(|flip| place[flip.line]).min());
        hunks
    }

    /// The atoms to undo so that `hunks` go whatever has happened since: theirs, and all that was built on them.
    pub fn with_dependents(&self, hunks: &[&NetHunk]) -> Vec<AtomId> {
        let order: Vec<LineId> = self.in_order().collect();
        let mut seeds: HashSet<AtomId> = HashSet::new();
        for hunk in hunks {
            let inserted = order[hunk.span.clone()].iter().filter_map(|line| self.lines[*line].origin);
            seeds.extend(inserted.filter(|origin| *origin > hunk.atoms[0]).chain(hunk.atoms.iter().copied()));
        }
        let mut lines: HashSet<LineId> = HashSet::new();
        let mut atoms = Vec::new();
        for atom in &self.atoms {
            if seeds.contains(&atom.id) || atom.flips.iter().any(|flip| lines.contains(&flip.line)) {
                lines.extend(atom.flips.iter().map(|flip| flip.line));
                atoms.push(atom.id);
            }
        }
        atoms
    }

    /// The text once these groups of atoms are undone.
    pub fn text_without(&self, hunks: &[Vec<AtomId>]) -> String {
        self.render(&self.visible_without(hunks))
    }

    pub fn net_text(&self, hunks: &[NetHunk]) -> NetText {
        let roles = hunks
            .iter()
            .enumerate()
            .flat_map(|(at, hunk)| hunk.flips.iter().map(move |flip| (flip.line, (at, flip.to.visible))));
        let roles: HashMap<LineId, (usize, bool)> = roles.collect();
        let (mut old, mut new) = (Vec::new(), Vec::new());
        let mut texts = vec![HunkText::default(); hunks.len()];
        // For each hunk, its lines in the old text and in the new.
        let mut spans: Vec<Option<[Range<usize>; 2]>> = vec![None; hunks.len()];
        let mut next_line = 1;
        for line in self.in_order() {
            let today = next_line;
            next_line += usize::from(self.lines[line].state.visible);
            let Some(&(at, is_added)) = roles.get(&line) else {
                if self.lines[line].state.visible {
                    old.push(line);
                    new.push(line);
                }
                continue;
            };
            if spans[at].is_none() {
                texts[at].line = today;
            }
            let [old_span, new_span] = spans[at].get_or_insert([old.len()..0, new.len()..0]);
            let HunkText { numbers, added_text, removed_text, .. } = &mut texts[at];
            let (side, text, count) = if is_added {
                (&mut new, added_text, &mut numbers.added)
            } else {
                (&mut old, removed_text, &mut numbers.removed)
            };
            side.push(line);
            text.push_str(self.text_of(line));
            *count += 1;
            (old_span.end, new_span.end) = (old.len(), new.len());
        }
        for (text, spans) in texts.iter_mut().zip(spans) {
            let [old_span, new_span] = spans.unwrap_or_default();
            let around = |lines: Range<usize>| self.concat(&new[lines]);
            text.context_before = around(new_span.start.saturating_sub(CONTEXT_LINES)..new_span.start);
            text.context_after = around(new_span.end..new.len().min(new_span.end + CONTEXT_LINES));
            text.numbers = Hunk {
                added: text.numbers.added,
                removed: text.numbers.removed,
                ..Hunk::spanning(&old_span, &new_span)
            };
        }
        NetText { before: self.render(&old), after: self.render(&new), hunks: texts }
    }

    pub(super) fn visible_without(&self, hunks: &[Vec<AtomId>]) -> Vec<LineId> {
        let mut is_visible: Vec<bool> = self.lines.iter().map(|line| line.state.visible).collect();
        for flip in hunks.iter().flat_map(|atoms| self.net_flips(atoms)) {
            is_visible[flip.line] = flip.from.visible;
        }
        self.in_order().filter(|line| is_visible[*line]).collect()
    }

    /// The atoms of the selected changes, grouped where one flips a line that another flipped.
    fn sharing_lines(&self, selected: &dyn Fn(ChangeId) -> bool) -> Vec<Vec<AtomId>> {
        let atoms: Vec<_> = self.atoms.iter().filter(|atom| selected(atom.id.0)).collect();
        // A union-find forest in which each atom points at a later one of its group, or at itself.
        let mut later: Vec<usize> = (0..atoms.len()).collect();
        let mut last_flipped: HashMap<LineId, usize> = HashMap::new();
        for (at, atom) in atoms.iter().enumerate() {
            for mut earlier in atom.flips.iter().filter_map(|flip| last_flipped.insert(flip.line, at)) {
                while earlier != at {
                    earlier = std::mem::replace(&mut later[earlier], at);
                }
            }
        }
        let mut groups: BTreeMap<usize, Vec<AtomId>> = BTreeMap::new();
        for at in (0..atoms.len()).rev() {
            later[at] = later[later[at]];
            groups.entry(later[at]).or_default().push(atoms[at].id);
        }
        groups.into_values().collect()
    }

    /// Whether someone else reversed one of its flips, and it then flipped that line again.
    fn was_contested(&self, hunk: &NetHunk) -> bool {
        let mut left: HashMap<LineId, bool> = HashMap::new();
        let mut flips = hunk.atoms.iter().filter_map(|id| self.atom(*id)).flat_map(|atom| &atom.flips);
        flips.any(|flip| {
            left.insert(flip.line, flip.to.visible).is_some_and(|visible| visible != flip.from.visible)
        })
    }

    fn state_of(&self, hunk: &NetHunk, span: &[LineId]) -> HunkState {
        let state = |line: LineId| self.lines[line].state;
        let own: HashSet<LineId> = hunk.flips.iter().map(|flip| flip.line).collect();
        let was_inserted =
            |line: &LineId| state(*line).visible && state(*line).by > hunk.atoms[0].0 && !own.contains(line);
        if self.was_contested(hunk) {
            HunkState::Changed
        } else if hunk.flips.iter().all(|flip| state(flip.line) == flip.from) {
            HunkState::Undone
        } else if hunk.flips.iter().all(|flip| state(flip.line).visible == flip.to.visible)
            && !span.iter().any(was_inserted)
        {
            HunkState::Applied
        } else {
            HunkState::Changed
        }
    }
}
