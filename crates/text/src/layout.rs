//! Tells the parts of a change that only lay text out differently from those that change what it says.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

use crate::diff::{Edit, Lines, edits, matching_lines};
use crate::merge::is_telling;
use crate::syntax::{Syntax, differ_by_redundant_brackets};
use crate::tokens::{bracket_step, push_tokens};

/// Past this many differing tokens, lines are only compared one with one, since the diff can be quadratic.
const MOST_TOKENS_DIFFED: usize = 40_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Content,
    /// The fewest lines on each side that hold the same tokens.
    Layout,
    /// Blank lines that came or went.
    Spacing,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Piece {
    pub(crate) old: Range<usize>,
    pub(crate) new: Range<usize>,
    pub(crate) kind: Kind,
}

/// Cuts the edits between two texts into pieces, in order. Pieces may touch.
pub(crate) fn pieces(old: &Lines, new: &Lines, edits: &[Edit], syntax: Syntax) -> Vec<Piece> {
    // Close edits are joined, since a diff pairs a brace or a blank line by chance in the middle of what was wrapped.
    let are_close = |a: &Edit, b: &Edit| !old[a.old.end..b.old.start].iter().any(|line| is_telling(line));
    let mut all = Vec::new();
    for group in edits.chunk_by(are_close) {
        let first = &group[0];
        let last = &group[group.len() - 1];
        let region = Edit { old: first.old.start..last.old.end, new: first.new.start..last.new.end };
        let found = split_region(old, new, &region);
        if found.iter().any(|piece| piece.kind == Kind::Layout) {
            all.extend(found);
        } else {
            all.extend(group.iter().map(|edit| plain_piece(old, new, edit.clone())));
        }
    }
    for piece in all.iter_mut().filter(|piece| piece.kind == Kind::Layout) {
        if !syntax.means_the_same(&old[piece.old.clone()], &new[piece.new.clone()]) {
            piece.kind = Kind::Content;
        }
    }
    if syntax == Syntax::Indented {
        demote_renested(old, new, &mut all);
    }
    join_separators(old, new, all)
}

/// The comma that comes or goes with a list's last item is part of that edit, since the list needs it.
fn join_separators(old: &Lines, new: &Lines, pieces: Vec<Piece>) -> Vec<Piece> {
    let mut joined: Vec<Piece> = Vec::with_capacity(pieces.len());
    for piece in pieces {
        match joined.last_mut() {
            Some(last)
                if piece.kind == Kind::Content
                    && last.old.end == piece.old.start
                    && is_a_separator(old, new, last) =>
            {
                *last =
                    Piece { old: last.old.start..piece.old.end, new: last.new.start..piece.new.end, ..piece };
            }
            _ => joined.push(piece),
        }
    }
    joined
}

/// Whether the piece only adds or removes the comma at the end of one line.
fn is_a_separator(old: &Lines, new: &Lines, piece: &Piece) -> bool {
    match (&old[piece.old.clone()], &new[piece.new.clone()]) {
        ([old], [new]) => {
            let old = old.trim_end();
            let new = new.trim_end();
            old.strip_suffix(',') == Some(new) || new.strip_suffix(',') == Some(old)
        }
        _ => false,
    }
}

fn plain_piece(old: &Lines, new: &Lines, edit: Edit) -> Piece {
    let mut lines = old[edit.old.clone()].iter().chain(&new[edit.new.clone()]);
    let kind = if lines.all(|line| line.trim().is_empty()) { Kind::Spacing } else { Kind::Content };
    Piece { old: edit.old, new: edit.new, kind }
}

/// One side of a region.
struct Tokens<'a> {
    all: Vec<&'a str>,
    first_line: usize,
    /// Where each line starts among the tokens, and where the last ends.
    starts: Vec<usize>,
}

impl<'a> Tokens<'a> {
    fn of(lines: &Lines<'a>, range: &Range<usize>) -> Self {
        let mut tokens = Self { all: vec![], first_line: range.start, starts: vec![0] };
        for line in &lines[range.clone()] {
            push_tokens(line, &mut tokens.all);
            tokens.starts.push(tokens.all.len());
        }
        tokens
    }

    /// The lines without tokens that lie just before this token, if a line starts or ends there.
    fn gap_at(&self, token: usize) -> Option<Range<usize>> {
        let first = self.starts.partition_point(|start| *start < token);
        let end = self.starts.partition_point(|start| *start <= token);
        (first < end).then(|| self.first_line + first..self.first_line + end - 1)
    }
}

/// How the tokens between two cuts differ.
#[derive(Default)]
struct Difference {
    has_content: bool,
    adds: bool,
    removes: bool,
    open_brackets: isize,
}

impl Difference {
    fn note(&mut self, removed: &Lines, added: &Lines) {
        self.removes |= !removed.is_empty();
        self.adds |= !added.is_empty();
        for token in removed.iter().chain(added) {
            match bracket_step(token) {
                Some(step) => self.open_brackets += step,
                None => self.has_content = true,
            }
        }
    }

    fn awaits_a_bracket(&self) -> bool {
        !self.has_content && self.open_brackets != 0
    }

    /// Whether the difference is only one of layout. Brackets may come or go with wrapping, or where they group
    /// nothing.
    fn is_layout(&self, lines: &Edit, are_redundant: impl Fn() -> bool) -> bool {
        let is_rewrapped =
            lines.old.len() != lines.new.len() && !lines.old.is_empty() && !lines.new.is_empty();
        let only_brackets = !self.has_content && self.open_brackets == 0 && self.adds != self.removes;
        !self.adds && !self.removes || only_brackets && (is_rewrapped || are_redundant())
    }
}

/// Cuts wherever a line ends on both sides after the same token.
fn split_region(old: &Lines, new: &Lines, region: &Edit) -> Vec<Piece> {
    if region.old.is_empty() || region.new.is_empty() {
        return vec![];
    }
    let before = Tokens::of(old, &region.old);
    let after = Tokens::of(new, &region.new);
    let end = Edit { old: before.all.len()..before.all.len(), new: after.all.len()..after.all.len() };
    let mut cutter =
        Cutter { old, new, pieces: vec![], done: (region.old.start, region.new.start), content: None };
    let mut difference = Difference::default();
    let mut at_old = 0;
    let mut at_new = 0;
    for edit in token_edits(&before.all, &after.all).into_iter().chain([end]) {
        for offset in 0..=edit.old.start - at_old {
            let gaps = before.gap_at(at_old + offset).zip(after.gap_at(at_new + offset));
            if let Some((old_gap, new_gap)) = gaps.filter(|_| !difference.awaits_a_bracket()) {
                cutter.cut(old_gap.start, new_gap.start, &std::mem::take(&mut difference));
                cutter.pass_gap(old_gap.end, new_gap.end);
            }
        }
        difference.note(&before.all[edit.old.clone()], &after.all[edit.new.clone()]);
        (at_old, at_new) = (edit.old.end, edit.new.end);
    }
    cutter.cut(region.old.end, region.new.end, &difference);
    cutter.end_content(cutter.done);
    cutter.pieces
}

struct Cutter<'a> {
    old: &'a Lines<'a>,
    new: &'a Lines<'a>,
    pieces: Vec<Piece>,
    /// The old and the new line that the last cut was before.
    done: (usize, usize),
    /// Where a change of content began that has not ended yet.
    content: Option<(usize, usize)>,
}

impl Cutter<'_> {
    fn advance(&mut self, old_end: usize, new_end: usize) -> Edit {
        let lines =
            Edit { old: self.done.0..old_end.max(self.done.0), new: self.done.1..new_end.max(self.done.1) };
        self.done = (lines.old.end, lines.new.end);
        lines
    }

    fn cut(&mut self, old_end: usize, new_end: usize, difference: &Difference) {
        let lines = self.advance(old_end, new_end);
        let start = (lines.old.start, lines.new.start);
        let old = &self.old[lines.old.clone()];
        let new = &self.new[lines.new.clone()];
        if !difference.is_layout(&lines, || differ_by_redundant_brackets(old, new)) {
            self.content.get_or_insert(start);
        } else if !lines.old.is_empty() {
            self.end_content(start);
            self.push_layout(lines);
        }
    }

    /// Blank lines after a change of content are part of it.
    fn pass_gap(&mut self, old_end: usize, new_end: usize) {
        let gap = self.advance(old_end, new_end);
        if self.content.is_none() {
            self.push_by_lines(gap);
        }
    }

    fn end_content(&mut self, end: (usize, usize)) {
        if let Some(start) = self.content.take() {
            self.push_by_lines(Edit { old: start.0..end.0, new: start.1..end.1 });
        }
    }

    /// Pairs the lines that have the same tokens. What is left between them is content or spacing.
    fn push_by_lines(&mut self, lines: Edit) {
        let old_keys = keys(&self.old[lines.old.clone()]);
        let new_keys = keys(&self.new[lines.new.clone()]);
        let [old_keys, new_keys] =
            [&old_keys, &new_keys].map(|keys| Vec::from_iter(keys.iter().map(String::as_str)));
        let mut done = (lines.old.start, lines.new.start);
        for (old, new) in matching_lines(&edits(&old_keys, &new_keys), old_keys.len()) {
            let old = lines.old.start + old;
            let new = lines.new.start + new;
            self.push_plain(Edit { old: done.0..old, new: done.1..new });
            self.push_layout(Edit { old: old..old + 1, new: new..new + 1 });
            done = (old + 1, new + 1);
        }
        self.push_plain(Edit { old: done.0..lines.old.end, new: done.1..lines.new.end });
    }

    fn push_plain(&mut self, lines: Edit) {
        if !lines.old.is_empty() || !lines.new.is_empty() {
            self.pieces.push(plain_piece(self.old, self.new, lines));
        }
    }

    fn push_layout(&mut self, lines: Edit) {
        if self.old[lines.old.clone()] != self.new[lines.new.clone()] {
            self.pieces.push(Piece { old: lines.old, new: lines.new, kind: Kind::Layout });
        }
    }
}

fn keys(lines: &Lines) -> Vec<String> {
    let mut keys = Vec::with_capacity(lines.len());
    for line in lines {
        let mut tokens = Vec::new();
        push_tokens(line, &mut tokens);
        keys.push(tokens.join("\n"));
    }
    keys
}

fn token_edits(old: &Lines, new: &Lines) -> Vec<Edit> {
    let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    let middle = Edit { old: head..old.len() - tail, new: head..new.len() - tail };
    if middle.old.len() + middle.new.len() > MOST_TOKENS_DIFFED {
        return vec![middle];
    }
    let mut input = InternedInput::default();
    input.update_before(old[middle.old].iter().copied());
    input.update_after(new[middle.new].iter().copied());
    let shift = |range: Range<u32>| head + range.start as usize..head + range.end as usize;
    let diff = Diff::compute(Algorithm::Myers, &input);
    diff.hunks().map(|hunk| Edit { old: shift(hunk.before), new: shift(hunk.after) }).collect()
}

/// Turns a re-indented line into a change of content if it is now nested at another depth, unless a formatter did that
/// throughout.
fn demote_renested(old: &Lines, new: &Lines, pieces: &mut [Piece]) {
    let is_layout = |piece: &Piece| piece.kind == Kind::Layout && !old[piece.old.start].trim().is_empty();
    let is_reindented = |piece: &Piece| indent(old[piece.old.start]) != indent(new[piece.new.start]);
    if !pieces.iter().any(|piece| is_layout(piece) && is_reindented(piece)) {
        return;
    }
    let old_depths = depths(old);
    let new_depths = depths(new);
    let is_renested = |piece: &Piece| {
        is_layout(piece) && is_reindented(piece) && old_depths[piece.old.start] != new_depths[piece.new.start]
    };
    let in_place = pieces.iter().filter(|piece| is_layout(piece) && !is_reindented(piece)).count();
    let is_sweep = pieces.iter().all(|piece| piece.kind != Kind::Content) && in_place > 1;
    for piece in pieces.iter_mut().filter(|piece| !is_sweep && is_renested(piece)) {
        piece.kind = Kind::Content;
    }
}

pub(crate) fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

/// For each line, how many of the lines above it enclose it.
fn depths(lines: &Lines) -> Vec<usize> {
    let mut enclosing: Vec<usize> = Vec::new();
    let mut depths = Vec::with_capacity(lines.len());
    for line in lines {
        if !line.trim().is_empty() {
            let width = indent(line).len();
            enclosing.truncate(enclosing.partition_point(|outer| *outer < width));
            enclosing.push(width);
        }
        depths.push(enclosing.len());
    }
    depths
}
