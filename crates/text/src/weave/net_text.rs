//! Hunks as a reviewer sees them.

use std::collections::HashMap;
use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::reversal::{Place, Restored};
use super::{HEAD, HunkState, LineId, NetHunk, Weave, line_end};
use crate::Hunk;

const CONTEXT_LINES: usize = 3;

/// A hunk as a reviewer sees it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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

/// One line of a hunk.
#[derive(Clone, Copy)]
struct Part<'a> {
    hunk: usize,
    is_added: bool,
    line: LineId,
    text: &'a str,
}

/// The two texts, as they are built up.
#[derive(Default)]
struct Sides<'a> {
    /// The old text and the new, each line with whether it lacks its line end as the last.
    lines: [Vec<(&'a str, bool)>; 2],
    hunks: Vec<HunkText>,
    /// For each hunk, its lines in both.
    spans: Vec<Option<[Range<usize>; 2]>>,
}

impl Weave {
    /// Hunks that were undone are described, but are in neither text.
    pub fn net_text(&self, hunks: &[NetHunk]) -> NetText {
        let is_undone = |at: usize| hunks[at].state == HunkState::Undone;
        let mut text = self.describe(hunks, |at| !is_undone(at));
        if (0..hunks.len()).any(is_undone) {
            for (at, described) in self.describe(hunks, is_undone).hunks.into_iter().enumerate() {
                if is_undone(at) {
                    text.hunks[at] = described;
                }
            }
        }
        text
    }

    fn describe(&self, hunks: &[NetHunk], is_meant: impl Fn(usize) -> bool) -> NetText {
        let mut in_place: HashMap<LineId, Part> = HashMap::new();
        let mut moved: HashMap<Place, Vec<Part>> = HashMap::new();
        for (at, hunk) in hunks.iter().enumerate().filter(|(at, _)| is_meant(*at)) {
            let part = |line: LineId, is_added| Part { hunk: at, is_added, line, text: self.text_of(line) };
            if hunk.state != HunkState::Applied {
                in_place.extend(hunk.net.added.iter().map(|line| (*line, part(*line, true))));
                in_place.extend(hunk.net.removed.keys().map(|line| (*line, part(*line, false))));
                continue;
            }
            in_place.extend(hunk.reversal.hidden.iter().map(|line| (*line, part(*line, true))));
            for Restored { line, moved_to, refit } in &hunk.reversal.restored {
                let part = Part {
                    text: refit.as_ref().map_or(self.text_of(*line), |refit| &refit.text),
                    ..part(*line, false)
                };
                match moved_to {
                    Some(place) => moved.entry(*place).or_default().push(part),
                    None => _ = in_place.insert(*line, part),
                }
            }
        }

        let mut sides = Sides {
            hunks: vec![HunkText::default(); hunks.len()],
            spans: vec![None; hunks.len()],
            ..Sides::default()
        };
        let mut today = 1;
        for line in self.after(HEAD) {
            for part in moved.get(&Place::Before(line)).into_iter().flatten() {
                sides.push(part, self.lines[part.line].bare, today);
            }
            let entry = &self.lines[line];
            match in_place.get(&line) {
                Some(part) => sides.push(part, entry.bare, today),
                None if entry.visible => {
                    for side in &mut sides.lines {
                        side.push((self.text_of(line), entry.bare));
                    }
                }
                None => {}
            }
            today += usize::from(entry.visible);
            for part in moved.get(&Place::After(line)).into_iter().flatten() {
                sides.push(part, self.lines[part.line].bare, today);
            }
        }
        sides.finish()
    }
}

impl<'a> Sides<'a> {
    fn push(&mut self, part: &Part<'a>, bare: bool, today: usize) {
        let hunk = &mut self.hunks[part.hunk];
        if self.spans[part.hunk].is_none() {
            hunk.line = today;
        }
        let spans = self.spans[part.hunk].get_or_insert(self.lines.each_ref().map(|side| side.len()..0));
        self.lines[usize::from(part.is_added)].push((part.text, bare));
        if part.is_added {
            hunk.added_text.push_str(part.text);
            hunk.numbers.added += 1;
        } else {
            hunk.removed_text.push_str(part.text);
            hunk.numbers.removed += 1;
        }
        for (span, side) in spans.iter_mut().zip(&self.lines) {
            span.end = side.len();
        }
    }

    fn finish(mut self) -> NetText {
        let [old, new] = &self.lines;
        for (hunk, spans) in self.hunks.iter_mut().zip(self.spans) {
            let [old_span, new_span] = spans.unwrap_or_default();
            hunk.context_before = concat(&new[new_span.start.saturating_sub(CONTEXT_LINES)..new_span.start]);
            hunk.context_after = concat(&new[new_span.end..new.len().min(new_span.end + CONTEXT_LINES)]);
            let Hunk { added, removed, .. } = hunk.numbers;
            hunk.numbers = Hunk { added, removed, ..Hunk::spanning(&old_span, &new_span) };
        }
        NetText { before: render(old), after: render(new), hunks: self.hunks }
    }
}

fn concat(lines: &[(&str, bool)]) -> String {
    lines.iter().map(|(text, _)| *text).collect()
}

fn render(lines: &[(&str, bool)]) -> String {
    let mut text = concat(lines);
    if lines.last().is_some_and(|(_, bare)| *bare) {
        text.truncate(text.len() - line_end(&text).len());
    }
    text
}
