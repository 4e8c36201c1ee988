//! Works out what a new text did to the visible lines: which it edited, moved, or only laid out differently.

use std::collections::HashSet;
use std::ops::Range;

use super::Weave;
use crate::blocks::moved_lines;
use crate::diff::{Edit, Lines, edits};
use crate::layout::{Piece, pieces};
use crate::merge::is_telling;

/// Stand-ins for a moved line, which nothing on the other side may match. No text has a NUL.
const MOVED_AWAY: &str = "\0away";
const MOVED_HERE: &str = "\0here";

pub(super) struct Alignment {
    pub(super) pieces: Vec<Piece>,
    /// Pairs of an old and a new line, which are in two pieces of content.
    pub(super) moves: Vec<(usize, usize)>,
}

impl Weave {
    pub(super) fn align(&self, new: &Lines) -> Alignment {
        let mut old: Vec<&str> = self.visible.iter().map(|line| self.text_of(*line)).collect();
        let mut new = new.to_vec();
        let mut found = edits(&old, &new);
        let mut moves = Vec::new();
        // A diff of two blocks that changed places pairs their like lines, so moves are found first and hidden from it.
        if removes_and_adds_a_line(&old, &new, &found) {
            moves = moved_lines(&old, &new);
            for &(from, to) in &moves {
                old[from] = MOVED_AWAY;
                new[to] = MOVED_HERE;
            }
            found = edits(&old, &new);
        }
        for index in 0..found.len() {
            // A moved line is kept a line apart from its neighbours, so that it stays an edit of its own.
            let start = index.checked_sub(1).map_or(0, |previous| found[previous].old.end + 1);
            let end = found.get(index + 1).map_or(old.len(), |next| next.old.start.saturating_sub(1));
            self.slide_out_of_atoms(&mut found[index], start..end, &old, &new);
        }
        Alignment { pieces: pieces(&old, &new, &found, self.syntax), moves }
    }

    /// A diff can place an insertion or deletion anywhere along equal lines. This picks the nearest place
    /// within `room` that cuts no earlier atom in two.
    fn slide_out_of_atoms(&self, edit: &mut Edit, room: Range<usize>, old: &Lines, new: &Lines) {
        let origin = |at: usize| {
            let line = self.visible.get(at).map(|line| &self.lines[*line]);
            line.filter(|line| line.author.is_some()).map(|line| line.origin)
        };
        let cuts = |at: usize| at > 0 && origin(at).is_some() && origin(at - 1) == origin(at);
        let is_clear = |start: usize| !cuts(start) && !cuts(start + edit.old.len());
        if is_clear(edit.old.start) || !edit.old.is_empty() && !edit.new.is_empty() {
            return;
        }
        let (lines, range) = if edit.old.is_empty() { (new, &edit.new) } else { (old, &edit.old) };
        let up = (1..=edit.old.start.saturating_sub(room.start))
            .take_while(|by| lines[range.start - by] == lines[range.end - by])
            .find(|by| is_clear(edit.old.start - by));
        let down = (1..=room.end.saturating_sub(edit.old.end))
            .take_while(|by| lines[range.start + by - 1] == lines[range.end + by - 1])
            .find(|by| is_clear(edit.old.start + by));
        for side in [&mut edit.old, &mut edit.new] {
            *side = match (up, down) {
                (Some(up), down) if down.is_none_or(|down| up <= down) => side.start - up..side.end - up,
                (_, Some(down)) => side.start + down..side.end + down,
                _ => side.clone(),
            };
        }
    }
}

fn removes_and_adds_a_line(old: &Lines, new: &Lines, edits: &[Edit]) -> bool {
    let removed: HashSet<&str> = edits.iter().flat_map(|edit| &old[edit.old.clone()]).copied().collect();
    let mut added = edits.iter().flat_map(|edit| &new[edit.new.clone()]);
    added.any(|line| removed.contains(line) && is_telling(line))
}
