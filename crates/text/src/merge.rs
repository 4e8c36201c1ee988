//! Three-way merge by lines. Changes that touch, with no unchanged line between them, conflict unless they are joined.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;

use crate::diff::{Edit, Lines, edits, split_lines};

/// A stretch of the merged text.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[schemars(rename = "MergeRegion")]
pub enum Region {
    Merged {
        text: String,
    },
    Conflict {
        base: String,
        mine: String,
        theirs: String,
        /// The text with both changes, if they only touch.
        joined: Option<String>,
    },
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Merge {
    pub regions: Vec<Region>,
}

/// One side puts `lines` in place of the base's lines `old`, which are `gone`.
#[derive(Debug, Clone, PartialEq, Eq)]
struct Splice<'a> {
    old: Range<usize>,
    gone: &'a Lines<'a>,
    lines: &'a Lines<'a>,
}

/// Splices of both sides that overlap or touch, and so have to be merged together.
struct Cluster<'a> {
    old: Range<usize>,
    mine: Vec<Splice<'a>>,
    theirs: Vec<Splice<'a>>,
}

pub fn merge(base: &str, mine: &str, theirs: &str) -> Merge {
    merge_with(base, mine, theirs, Merge::add_as_conflict)
}

/// As [`merge`], but only changes to the same lines, or insertions at the same place, conflict.
pub fn merge_joining(base: &str, mine: &str, theirs: &str) -> Merge {
    merge_with(base, mine, theirs, Merge::add_joined)
}

/// `add` deals with each place where both sides changed something different.
fn merge_with(base: &str, mine: &str, theirs: &str, add: fn(&mut Merge, &Lines, Cluster)) -> Merge {
    // The final newline is merged as a flag of its own, or appending would count as changing the last line.
    let unended = |text: &str| !text.is_empty() && !text.ends_with('\n');
    let result_unended = if unended(mine) == unended(base) { unended(theirs) } else { unended(mine) };
    let line_end = if [base, mine, theirs].iter().any(|text| text.contains("\r\n")) { "\r\n" } else { "\n" };
    let ended = [base, mine, theirs]
        .map(|text| if unended(text) { Cow::Owned([text, line_end].concat()) } else { Cow::Borrowed(text) });
    let [base, mine, theirs] = ended.each_ref().map(|text| split_lines(text));

    let mut merge = Merge::default();
    let mut done = 0;
    for cluster in clusters(splices(&base, &mine), splices(&base, &theirs), Splice::touches) {
        merge.keep(base[done..cluster.old.start].concat());
        done = cluster.old.end;
        match cluster.agreed(&base) {
            Some(text) => merge.keep(text),
            None => add(&mut merge, &base, cluster),
        }
    }
    merge.keep(base[done..].concat());
    if result_unended {
        merge.drop_final_line_end(line_end);
    }
    merge
}

impl Merge {
    /// Where both changed the same lines, it has mine and then theirs.
    pub fn with_both_sides(self) -> String {
        let mut text = String::new();
        for region in self.regions {
            match region {
                Region::Merged { text: merged } => text += &merged,
                Region::Conflict { mine, theirs, .. } => {
                    let line_end = if mine.is_empty() || mine.ends_with('\n') { "" } else { "\n" };
                    text.extend([&*mine, line_end, &*theirs]);
                }
            }
        }
        text
    }

    /// The text with every touching change joined, unless some changes do more than touch.
    pub fn joined_text(&self) -> Option<String> {
        let text_of = |region: &Region| match region {
            Region::Merged { text } => Some(text.clone()),
            Region::Conflict { joined, .. } => joined.clone(),
        };
        self.regions.iter().map(text_of).collect()
    }

    /// The merged text, unless there is a conflict.
    pub fn into_text(mut self) -> Option<String> {
        match (self.regions.pop(), self.regions.is_empty()) {
            (None, _) => Some(String::new()),
            (Some(Region::Merged { text }), true) => Some(text),
            _ => None,
        }
    }

    pub fn is_clean(&self) -> bool {
        self.regions.iter().all(|region| matches!(region, Region::Merged { .. }))
    }

    fn add_as_conflict(&mut self, base: &Lines, cluster: Cluster) {
        let mine = cluster.text_of(base, &cluster.mine);
        let theirs = cluster.text_of(base, &cluster.theirs);
        let old = base[cluster.old.clone()].concat();
        let mut joined = Self::default();
        joined.add_joined(base, cluster);
        self.regions.push(Region::Conflict { base: old, mine, theirs, joined: joined.into_text() });
    }

    fn add_joined(&mut self, base: &Lines, cluster: Cluster) {
        if let Some(text) = cluster.deleted_by_both(base) {
            return self.keep(text);
        }
        // Where a side replaced lines one for one, each line is a change of its own.
        let Cluster { old, mine, theirs } = cluster;
        let mut done = old.start;
        for part in clusters(line_by_line(mine), line_by_line(theirs), Splice::clashes) {
            self.keep(base[done..part.old.start].concat());
            done = part.old.end;
            match part.agreed(base).or_else(|| part.deleted_by_both(base)) {
                Some(text) => self.keep(text),
                None => self.conflict(
                    base[part.old.clone()].concat(),
                    part.text_of(base, &part.mine),
                    part.text_of(base, &part.theirs),
                ),
            }
        }
        self.keep(base[done..old.end].concat());
    }

    fn keep(&mut self, more: String) {
        match self.regions.last_mut() {
            _ if more.is_empty() => {}
            Some(Region::Merged { text }) => text.push_str(&more),
            _ => self.regions.push(Region::Merged { text: more }),
        }
    }

    fn conflict(&mut self, more_base: String, more_mine: String, more_theirs: String) {
        if let Some(Region::Conflict { base, mine, theirs, .. }) = self.regions.last_mut() {
            base.push_str(&more_base);
            mine.push_str(&more_mine);
            theirs.push_str(&more_theirs);
        } else {
            self.regions.push(Region::Conflict {
                base: more_base,
                mine: more_mine,
                theirs: more_theirs,
                joined: None,
            });
        }
    }

    fn drop_final_line_end(&mut self, line_end: &str) {
        let texts = match self.regions.last_mut() {
            Some(Region::Merged { text }) => vec![text],
            Some(Region::Conflict { base, mine, theirs, joined }) => {
                [base, mine, theirs].into_iter().chain(joined).collect()
            }
            None => vec![],
        };
        for text in texts {
            let kept = text.strip_suffix(line_end).or(text.strip_suffix('\n')).unwrap_or(text);
            // An empty last line exists only through its line end.
            if !kept.is_empty() && !kept.ends_with('\n') {
                text.truncate(kept.len());
            }
        }
    }
}

impl Cluster<'_> {
    /// The result, if one side's changes already hold all of the other's.
    fn agreed(&self, base: &Lines) -> Option<String> {
        let covers = |outer: &[Splice], inner: &[Splice]| match (outer, inner) {
            (_, []) => true,
            ([outer], _) => outer.includes(inner),
            _ => false,
        };
        let mine = self.text_of(base, &self.mine);
        let theirs = self.text_of(base, &self.theirs);
        if mine == theirs || covers(&self.mine, &self.theirs) {
            Some(mine)
        } else if covers(&self.theirs, &self.mine) {
            Some(theirs)
        } else {
            None
        }
    }

    /// The empty text, if both sides only deleted lines, and it is clear which.
    fn deleted_by_both(&self, base: &Lines) -> Option<String> {
        let only_deletes = self.mine.iter().chain(&self.theirs).all(|splice| splice.lines.is_empty());
        (only_deletes && base[self.old.clone()].windows(2).all(|pair| pair[0] != pair[1])).then(String::new)
    }

    fn text_of(&self, base: &Lines, side: &[Splice]) -> String {
        let mut text = String::new();
        let mut done = self.old.start;
        for splice in side {
            text.extend(base[done..splice.old.start].iter().chain(splice.lines).copied());
            done = splice.old.end;
        }
        text.extend(base[done..self.old.end].iter().copied());
        text
    }
}

impl Splice<'_> {
    fn touches(&self, later: &Self) -> bool {
        later.old.start <= self.old.end
    }

    fn clashes(&self, later: &Self) -> bool {
        if later.old.start != self.old.end {
            return later.old.start < self.old.end;
        }
        // The diff cannot tell which side of a seam a line was added on, or which of two equal lines went.
        let adds_twice = || {
            let earlier: HashSet<_> = self.lines.iter().filter(|line| is_telling(line)).collect();
            self.lines.last() == later.lines.first() || later.lines.iter().any(|line| earlier.contains(line))
        };
        self.old.is_empty() && later.old.is_empty()
            || (self.growth() > 0 || later.growth() > 0) && adds_twice()
            || self.growth() < 0 && later.growth() < 0 && self.gone.last() == later.gone.first()
    }

    fn growth(&self) -> isize {
        self.lines.len().cast_signed() - self.old.len().cast_signed()
    }

    /// Whether this is `inner` plus changes to the lines beside it, which the diff reports as one.
    fn includes(&self, inner: &[Self]) -> bool {
        let is_plain = |inner: &Self| {
            let is_within =
                self.old.start <= inner.old.start && inner.old.end <= self.old.end && self.old != inner.old;
            is_within && inner.lines.iter().any(|line| !inner.old.is_empty() || is_telling(line))
        };
        // If all the other lines were replaced one for one, each of `inner` has one place to be.
        let mut shift = 0;
        let mut is_in_place = |inner: &Self| {
            let at = (inner.old.start - self.old.start).saturating_add_signed(shift);
            shift += inner.growth();
            self.lines.get(at..).is_some_and(|rest| rest.starts_with(inner.lines))
        };
        // Otherwise only an edge is certain, and only if no line that `inner` dropped could have become another.
        let is_at_an_edge = |inner: &Self| {
            inner.growth() >= 0
                && (!inner.old.is_empty() || self.growth() >= inner.growth())
                && (inner.old.start == self.old.start && self.lines.starts_with(inner.lines)
                    || inner.old.end == self.old.end && self.lines.ends_with(inner.lines))
        };
        inner.iter().all(is_plain)
            && (inner.iter().all(&mut is_in_place) && shift == self.growth()
                || matches!(inner, [only] if is_at_an_edge(only)))
    }
}

/// Whether a line is distinctive. A lone brace or blank line is too common to show that both sides meant the same line.
pub(crate) fn is_telling(line: &str) -> bool {
    line.contains(char::is_alphanumeric)
}

fn splices<'a>(base: &'a Lines<'a>, side: &'a Lines<'a>) -> Vec<Splice<'a>> {
    let splice = |edit: Edit| Splice { gone: &base[edit.old.clone()], old: edit.old, lines: &side[edit.new] };
    edits(base, side).into_iter().map(splice).collect()
}

fn line_by_line(side: Vec<Splice>) -> Vec<Splice> {
    let mut split = Vec::with_capacity(side.len());
    for splice in side {
        if splice.growth() == 0 {
            let pairs = splice.gone.chunks(1).zip(splice.lines.chunks(1));
            let changed = splice.old.zip(pairs).filter(|(_, (gone, lines))| gone != lines);
            split.extend(changed.map(|(at, (gone, lines))| Splice { old: at..at + 1, gone, lines }));
        } else {
            split.push(splice);
        }
    }
    split
}

/// Groups splices in the base's order. One joins a cluster if it is `related` to the other side's last.
fn clusters<'a>(
    mine: Vec<Splice<'a>>,
    theirs: Vec<Splice<'a>>,
    related: fn(&Splice<'a>, &Splice<'a>) -> bool,
) -> Vec<Cluster<'a>> {
    let mut all: Vec<_> = mine
        .into_iter()
        .map(|splice| (splice, true))
        .chain(theirs.into_iter().map(|splice| (splice, false)))
        .collect();
    all.sort_by_key(|(splice, _)| (splice.old.start, splice.old.end));
    let mut clusters: Vec<Cluster> = Vec::new();
    for (splice, is_mine) in all {
        let joins = clusters.last().is_some_and(|cluster| {
            let other = if is_mine { &cluster.theirs } else { &cluster.mine };
            other.last().is_some_and(|earlier| related(earlier, &splice))
        });
        if !joins {
            clusters.push(Cluster { old: splice.old.clone(), mine: vec![], theirs: vec![] });
        }
        if let Some(cluster) = clusters.last_mut() {
            cluster.old.end = cluster.old.end.max(splice.old.end);
            if is_mine { &mut cluster.mine } else { &mut cluster.theirs }.push(splice);
        }
    }
    clusters
}
