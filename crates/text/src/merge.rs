//! Three-way merge by lines. Unlike stock merges it joins changes to adjacent lines.

use std::borrow::Cow;
use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;

use crate::diff::{Lines, edits, split_lines};

/// A stretch of the merged text.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[schemars(rename = "MergeRegion")]
pub enum Region {
    Merged { text: String },
    Conflict { base: String, mine: String, theirs: String },
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Merge {
    pub regions: Vec<Region>,
}

/// One side puts `lines` in place of the base's lines `old`.
#[derive(Debug, Clone, PartialEq, Eq)]
struct Splice<'a> {
    old: Range<usize>,
    lines: &'a Lines<'a>,
}

/// Splices of both sides that overlap or touch, and so have to be judged together.
struct Cluster<'a> {
    old: Range<usize>,
    mine: Vec<Splice<'a>>,
    theirs: Vec<Splice<'a>>,
}

pub fn merge(base: &str, mine: &str, theirs: &str) -> Merge {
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
        merge.settle(&base, cluster);
    }
    merge.keep(base[done..].concat());
    if result_unended {
        merge.drop_final_line_end(line_end);
    }
    merge
}

impl Merge {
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

    fn settle(&mut self, base: &Lines, cluster: Cluster) {
        if let Some(text) = cluster.agreed(base) {
            return self.keep(text);
        }
        // Where a side replaced lines one for one, each line is a change of its own.
        let Cluster { old, mine, theirs } = cluster;
        let mut done = old.start;
        for part in clusters(line_by_line(base, mine), line_by_line(base, theirs), Splice::clashes) {
            self.keep(base[done..part.old.start].concat());
            done = part.old.end;
            match part.agreed(base) {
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
        if let Some(Region::Conflict { base, mine, theirs }) = self.regions.last_mut() {
            base.push_str(&more_base);
            mine.push_str(&more_mine);
            theirs.push_str(&more_theirs);
        } else {
            self.regions.push(Region::Conflict { base: more_base, mine: more_mine, theirs: more_theirs });
        }
    }

    fn drop_final_line_end(&mut self, line_end: &str) {
        let texts = match self.regions.last_mut() {
            Some(Region::Merged { text }) => vec![text],
            Some(Region::Conflict { base, mine, theirs }) => vec![base, mine, theirs],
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
        let (mine, theirs) = (self.text_of(base, &self.mine), self.text_of(base, &self.theirs));
        if mine == theirs || covers(&self.mine, &self.theirs) {
            Some(mine)
        } else if covers(&self.theirs, &self.mine) {
            Some(theirs)
        } else if self.mine.iter().chain(&self.theirs).all(|splice| splice.lines.is_empty()) {
            Some(String::new())
        } else {
            None
        }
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
        // Two sides that put the same line at one seam would otherwise write it twice.
        let grows = |splice: &Self| splice.lines.len() > splice.old.len();
        let doubles_seam = || {
            let shared = 1..=self.lines.len().min(later.lines.len());
            shared.into_iter().any(|count| self.lines.ends_with(&later.lines[..count]))
        };
        self.old.is_empty() && later.old.is_empty() || (grows(self) || grows(later)) && doubles_seam()
    }

    /// Whether this is `inner` plus changes to the lines beside it, which the diff reports as one.
    fn includes(&self, inner: &[Self]) -> bool {
        let mut rest = self.lines;
        inner.iter().all(|inner| {
            let at = self.place_of(inner, rest);
            at.inspect(|at| rest = &rest[at + inner.lines.len()..]).is_some()
        })
    }

    /// Where `inner`'s lines stand in `rest`, the end of this splice's lines.
    fn place_of(&self, inner: &Self, rest: &Lines) -> Option<usize> {
        let is_within = self.old.start <= inner.old.start && inner.old.end <= self.old.end;
        if !is_within || self.old == inner.old || inner.lines.is_empty() {
            return None;
        }
        // A lone brace or blank line is too common to show that both sides meant the same line.
        let is_telling = inner.lines.iter().any(|line| line.contains(char::is_alphanumeric));
        if inner.old.is_empty() && !(is_telling && self.lines.len() >= self.old.len() + inner.lines.len()) {
            return None;
        }
        if inner.old.start == self.old.start {
            rest.starts_with(inner.lines).then_some(0)
        } else if inner.old.end == self.old.end {
            rest.ends_with(inner.lines).then(|| rest.len() - inner.lines.len())
        } else {
            rest.windows(inner.lines.len()).position(|lines| is_telling && lines == inner.lines)
        }
    }
}

fn splices<'a>(base: &Lines, side: &'a Lines<'a>) -> Vec<Splice<'a>> {
    edits(base, side).into_iter().map(|edit| Splice { old: edit.old, lines: &side[edit.new] }).collect()
}

fn line_by_line<'a>(base: &Lines, side: Vec<Splice<'a>>) -> Vec<Splice<'a>> {
    let mut split = Vec::with_capacity(side.len());
    for splice in side {
        if splice.old.len() == splice.lines.len() {
            let pairs = splice.old.zip(splice.lines.chunks(1)).filter(|(at, lines)| base[*at] != lines[0]);
            split.extend(pairs.map(|(at, lines)| Splice { old: at..at + 1, lines }));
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
