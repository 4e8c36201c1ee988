//! Unified diffs in the form that `git apply` accepts.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::diff::{Edit, Lines, edits, split_lines};

/// One `@@` section of a unified diff, numbered as there.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Hunk {
    pub old_start: usize,
    pub old_lines: usize,
    pub new_start: usize,
    pub new_lines: usize,
    pub added: usize,
    pub removed: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Patch {
    /// Empty when nothing differs.
    pub text: String,
    pub hunks: Vec<Hunk>,
}

/// The paths in a patch's header. `None` is a file that does not exist on that side.
#[derive(Debug, Clone, Copy)]
pub struct Labels<'a> {
    pub before: Option<&'a str>,
    pub after: Option<&'a str>,
}

impl<'a> Labels<'a> {
    pub fn same(path: &'a str) -> Self {
        Self { before: Some(path), after: Some(path) }
    }

    /// The first two lines of a patch.
    pub fn header(self) -> String {
        format!("--- {}\n+++ {}\n", label("a", self.before), label("b", self.after))
    }
}

pub fn unified_diff(before: &str, after: &str, labels: Labels, context: usize) -> Patch {
    let old = split_lines(before);
    let new = split_lines(after);
    let edits = edits(&old, &new);
    let mut patch = Patch::default();
    if !edits.is_empty() {
        patch.text = labels.header();
    }
    for group in
        edits.chunk_by(|earlier, later| later.old.start - earlier.old.end <= context.saturating_mul(2))
    {
        patch.push_hunk(&old, &new, group, context);
    }
    patch
}

/// The removed and the added lines of a patch, without their line feeds, each with its index in its text.
pub fn changed_lines(patch: &str) -> [Vec<(usize, &str)>; 2] {
    let mut removed = Vec::new();
    let mut added = Vec::new();
    let mut old = 0;
    let mut new = 0;
    for line in patch.split_terminator('\n').skip_while(|line| !line.starts_with('@')) {
        if let Some(hunk) = Hunk::from_header(line) {
            old = hunk.old_start.saturating_sub(usize::from(hunk.old_lines > 0));
            new = hunk.new_start.saturating_sub(usize::from(hunk.new_lines > 0));
        }
        removed.extend(line.strip_prefix('-').map(|text| (old, text)));
        added.extend(line.strip_prefix('+').map(|text| (new, text)));
        old += usize::from(line.starts_with(['-', ' ']));
        new += usize::from(line.starts_with(['+', ' ']));
    }
    [removed, added]
}

impl Patch {
    /// Reads the hunks of one file's patch as git prints it.
    pub fn parse(text: String) -> Self {
        let mut hunks: Vec<Hunk> = Vec::new();
        for line in text.split('\n') {
            match (Hunk::from_header(line), hunks.last_mut()) {
                (Some(hunk), _) => hunks.push(hunk),
                (None, Some(hunk)) if line.starts_with('+') => hunk.added += 1,
                (None, Some(hunk)) if line.starts_with('-') => hunk.removed += 1,
                _ => {}
            }
        }
        Self { text, hunks }
    }

    pub fn added(&self) -> usize {
        self.hunks.iter().map(|hunk| hunk.added).sum()
    }

    pub fn removed(&self) -> usize {
        self.hunks.iter().map(|hunk| hunk.removed).sum()
    }

    fn push_hunk(&mut self, old: &Lines, new: &Lines, group: &[Edit], context: usize) {
        let first = &group[0];
        let last = &group[group.len() - 1];
        let leading = context.min(first.old.start);
        let trailing = context.min(old.len() - last.old.end);
        let old_span = first.old.start - leading..last.old.end + trailing;
        let new_span = first.new.start - leading..last.new.end + trailing;
        let hunk = Hunk {
            added: group.iter().map(|edit| edit.new.len()).sum(),
            removed: group.iter().map(|edit| edit.old.len()).sum(),
            ..Hunk::spanning(&old_span, &new_span)
        };
        let span =
            |start: usize, lines| if lines == 1 { start.to_string() } else { format!("{start},{lines}") };
        self.text += &format!(
            "@@ -{} +{} @@\n",
            span(hunk.old_start, hunk.old_lines),
            span(hunk.new_start, hunk.new_lines)
        );
        let mut done = old_span.start;
        for edit in group {
            self.push_lines(" ", &old[done..edit.old.start]);
            self.push_lines("-", &old[edit.old.clone()]);
            self.push_lines("+", &new[edit.new.clone()]);
            done = edit.old.end;
        }
        self.push_lines(" ", &old[done..old_span.end]);
        self.hunks.push(hunk);
    }

    fn push_lines(&mut self, sign: &str, lines: &Lines) {
        for line in lines {
            let note = if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
            self.text.extend([sign, line, note]);
        }
    }
}

impl Hunk {
    /// Numbers a hunk from the indexes of its lines. An empty span is numbered by the line before it.
    pub(crate) fn spanning(old: &Range<usize>, new: &Range<usize>) -> Self {
        let start = |span: &Range<usize>| span.start + usize::from(!span.is_empty());
        Self {
            old_start: start(old),
            old_lines: old.len(),
            new_start: start(new),
            new_lines: new.len(),
            ..Self::default()
        }
    }

    pub(crate) fn from_header(line: &str) -> Option<Self> {
        let (old, new) = line.strip_prefix("@@ -")?.split_once(" @@")?.0.split_once(" +")?;
        let span = |text: &str| {
            let (start, lines) = text.split_once(',').unwrap_or((text, "1"));
            Some((start.parse::<u32>().ok()? as usize, lines.parse::<u32>().ok()? as usize))
        };
        let (old_start, old_lines) = span(old)?;
        let (new_start, new_lines) = span(new)?;
        Some(Self { old_start, old_lines, new_start, new_lines, ..Self::default() })
    }
}

/// Quotes a path as git does, so that no name can end a header early.
pub fn quoted_path(path: &str) -> String {
    let special = |c: char| c.is_ascii_control() || c == '"' || c == '\\';
    let escape = |c| if special(c) { format!("\\{:03o}", u32::from(c)) } else { c.to_string() };
    if path.contains(special) {
        format!("\"{}\"", path.chars().map(escape).collect::<String>())
    } else {
        path.into()
    }
}

fn label(side: &str, path: Option<&str>) -> String {
    let Some(path) = path else { return "/dev/null".into() };
    let label = quoted_path(&format!("{side}/{path}"));
    if label.contains(' ') && !label.starts_with('"') { label + "\t" } else { label }
}
